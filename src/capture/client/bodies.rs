//! The body of a response that is being recorded, and of one that is replayed. Callers stream both as any other.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use hyper::body::{Body, Bytes, Frame, SizeHint};

use crate::archive::{Exchange, MAX_BODY_BYTES, Outcome, Recording, Response};

/// Records as much as its reader takes.
pub struct RecordedBody {
    pub inner: reqwest::Body,
    pub recording: Arc<Recording>,
    pub begun: Option<Exchange>,
    /// Truncated until its end is seen.
    pub response: Response,
}

impl Body for RecordedBody {
    type Data = Bytes;
    type Error = reqwest::Error;

    fn poll_frame(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<Option<reqwest::Result<Frame<Bytes>>>> {
        let frame = ready!(Pin::new(&mut self.inner).poll_frame(context));
        if self.response.body.len() <= MAX_BODY_BYTES {
            let data = frame.as_ref().and_then(|frame| frame.as_ref().ok()?.data_ref());
            self.response.body.extend_from_slice(data.map_or(&[], |data| &data[..]));
            self.response.is_truncated = frame.is_some() && self.inner.size_hint().exact() != Some(0);
        }
        Poll::Ready(frame)
    }

    fn size_hint(&self) -> SizeHint {
        self.inner.size_hint()
    }
}

impl Drop for RecordedBody {
    fn drop(&mut self) {
        let mut response = std::mem::take(&mut self.response);
        // No one reads the body of a redirect.
        if response.is_a_redirect() || self.inner.size_hint().exact() == Some(0) && response.body.is_empty() {
            response.is_truncated = false;
        }
        if let Some(begun) = self.begun.take() {
            self.recording.end(begun, Outcome::Answered(response));
        }
    }
}

/// Fails where the record ends, if that is not where the body did.
pub struct ReplayedBody {
    pub bytes: Option<Bytes>,
    pub announced_length: Option<u64>,
    pub on_truncation: Option<Box<dyn FnOnce() + Send + Sync>>,
}

impl Body for ReplayedBody {
    type Data = Bytes;
    type Error = std::io::Error;

    fn poll_frame(mut self: Pin<&mut Self>, _: &mut Context) -> Poll<Option<std::io::Result<Frame<Bytes>>>> {
        if let Some(bytes) = self.bytes.take() {
            return Poll::Ready(Some(Ok(Frame::data(bytes))));
        }
        Poll::Ready(self.on_truncation.take().map(|tell| {
            tell();
            Err(std::io::Error::other("the capture has only the start of it"))
        }))
    }

    fn size_hint(&self) -> SizeHint {
        self.announced_length.map(SizeHint::with_exact).unwrap_or_default()
    }
}
