//! The Language Server Protocol around the engine's editor. It has no analysis of its own.

mod client;
mod commands;
mod convert;
mod markdown;
mod requests;
mod server;

use std::io;

use lsp_server::Connection;
use serde_json::json;

use client::Client;
use server::Server;

/// Serves one client on standard input and output. Returns whether it asked for a shutdown before it left.
pub fn serve() -> io::Result<bool> {
    let (connection, threads) = Connection::stdio();
    let (id, parameters) = connection.initialize_start().map_err(io::Error::other)?;
    let client = Client::new(&parameters, connection.sender.clone());
    let result = json!({
        "capabilities": requests::capabilities(client.encoding),
        "serverInfo": { "name": "kiln", "version": env!("CARGO_PKG_VERSION") },
    });
    client.respond(id, Ok(result));
    let was_shut_down = Server::new(client).run(&connection.receiver);
    // The thread that writes ends with its last sender.
    drop(connection);
    threads.join()?;
    Ok(was_shut_down)
}
