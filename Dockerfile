# docker build -t journeys .
# docker run --rm --user "$(id -u)" -v "$PWD:/project" journeys compare prod edge
FROM rust:1.95-slim-trixie AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked

FROM debian:trixie-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        ca-certificates chromium-headless-shell fonts-liberation fonts-noto-cjk fonts-noto-color-emoji git tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 journeys \
    && install -d -o journeys /project
COPY --from=build /source/target/release/journeys /usr/local/bin/journeys
# Docker's default seccomp profile forbids what Chrome's sandbox needs. Unset this where yours allows it.
ENV JOURNEYS_CHROME_FLAGS=--no-sandbox
# Any user can write here, and one from --user has no home.
ENV JOURNEYS_CACHE=/tmp/journeys
USER 1000
WORKDIR /project
# tini passes signals on and reaps Chrome's child processes.
ENTRYPOINT ["tini", "--", "journeys"]
CMD ["--help"]
