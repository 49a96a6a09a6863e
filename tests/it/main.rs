//! The built binary and the library, against real Chrome and servers on loopback.
