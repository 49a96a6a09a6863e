//! The built binary and the library, against real Chrome and servers on loopback.

mod agent;
mod apis;
mod apps;
mod captures;
mod commands;
mod comparing;
mod facts;
mod faults;
mod ladder;
mod layers;
mod library;
mod manual;
mod noise;
mod safety;
mod scene;
mod sockets;
mod states;
mod suites;
mod terminal;
mod traps;
mod visual;
mod whole_sites;
