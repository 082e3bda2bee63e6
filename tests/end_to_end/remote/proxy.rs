//! Stands between `kiln` and a server, to see each call and to misbehave.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use http_body_util::{BodyExt, Full};
use prost::Message;
use prost::bytes::Bytes;
use tonic::body::Body;
use tonic::codegen::http::{HeaderMap, Request, Response};
use tonic::transport::server::TcpIncoming;
use tonic::transport::{Endpoint, ServerTlsConfig};
use tonic::{Code, Status};
use tower::ServiceExt;

pub enum Reaction {
    Forward,
    Fail(Code, String),
    Hang,
    /// Passes on the first message of a stream, and ends it there.
    Cut,
    Answer(Vec<u8>),
    /// Sends this message, and then nothing.
    Stall(Vec<u8>),
}

impl Reaction {
    pub fn answer(message: &impl Message) -> Self {
        Self::Answer(message.encode_to_vec())
    }
}

#[derive(Clone)]
pub struct Call {
    pub method: String,
    /// How many calls of this method came before.
    pub index: usize,
    pub headers: HeaderMap,
    /// Its first message.
    pub message: Bytes,
}

pub struct Proxy {
    _runtime: tokio::runtime::Runtime,
    calls: Arc<Mutex<Vec<Call>>>,
    pub url: String,
}

const FRAME_HEADER: usize = 5;

impl Proxy {
    pub fn start(server: &str, react: impl Fn(&Call) -> Reaction + Send + Sync + 'static) -> Self {
        Self::with_tls(server, None, react)
    }

    pub fn with_tls(
        server: &str,
        tls: Option<ServerTlsConfig>,
        react: impl Fn(&Call) -> Reaction + Send + Sync + 'static,
    ) -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let entered = runtime.enter();
        let channel = Endpoint::from_shared(server.replace("grpc", "http")).unwrap().connect_lazy();
        let (calls, react) = (Arc::new(Mutex::new(Vec::<Call>::new())), Arc::new(react));
        let seen = calls.clone();
        let service = tower::service_fn(move |request: Request<Body>| {
            let (channel, seen, react) = (channel.clone(), seen.clone(), react.clone());
            async move {
                let (head, body) = request.into_parts();
                let body = body.collect().await.map(|body| body.to_bytes()).unwrap_or_default();
                let method = head.uri.path().rsplit('/').next().unwrap().to_owned();
                let reaction = {
                    let mut seen = seen.lock().unwrap();
                    let index = seen.iter().filter(|call| call.method == method).count();
                    seen.push(Call { method, index, headers: head.headers.clone(), message: first_message(&body) });
                    react(seen.last().unwrap())
                };
                let forward = channel.oneshot(Request::from_parts(head, Body::new(Full::new(body))));
                let response = match reaction {
                    Reaction::Forward => forward.await.unwrap_or_else(|_| Status::unavailable("down").into_http()),
                    Reaction::Fail(code, text) => Status::new(code, text).into_http(),
                    Reaction::Hang => std::future::pending().await,
                    Reaction::Answer(message) => respond(&message, true),
                    Reaction::Stall(message) => respond(&message, false),
                    Reaction::Cut => {
                        let mut body = forward.await.unwrap().into_body();
                        let first = body.frame().await.unwrap().unwrap().into_data().unwrap();
                        tokio::spawn(body.collect());
                        respond(&first_message(&first), true)
                    }
                };
                Ok::<_, Infallible>(response)
            }
        });
        let incoming = TcpIncoming::bind("127.0.0.1:0".parse().unwrap()).unwrap().with_nodelay(Some(true));
        let url = format!("grpc{}://{}", if tls.is_some() { "s" } else { "" }, incoming.local_addr().unwrap());
        let builder = tonic::transport::Server::builder();
        let builder = if let Some(tls) = tls { builder.tls_config(tls).unwrap() } else { builder };
        runtime.spawn(builder.serve_with_incoming(service, incoming));
        drop(entered);
        Self { _runtime: runtime, calls, url }
    }

    pub fn calls(&self, method: &str) -> Vec<Call> {
        self.calls.lock().unwrap().iter().filter(|call| method.is_empty() || call.method == method).cloned().collect()
    }
}

fn first_message(frames: &Bytes) -> Bytes {
    let Some(&[_, a, b, c, d]) = frames.first_chunk() else { return Bytes::new() };
    frames.slice(FRAME_HEADER..FRAME_HEADER + u32::from_be_bytes([a, b, c, d]) as usize)
}

fn respond(message: &[u8], ends: bool) -> Response<Body> {
    let frame = Bytes::from([&[0], &(message.len() as u32).to_be_bytes()[..], message].concat());
    let mut trailers = HeaderMap::new();
    Status::ok("").add_header(&mut trailers).unwrap();
    let end = async move { if ends { Some(Ok(trailers)) } else { std::future::pending().await } };
    let body = Body::new(Full::new(frame).with_trailers(end));
    Response::builder().header("content-type", "application/grpc").body(body).unwrap()
}
