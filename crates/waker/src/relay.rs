//! Passes one request on to a controller as it came, and its answer back.

use std::net::IpAddr;
use std::time::Duration;

use axum::body::Body;
use axum::extract::Request;
use axum::http::header::CONNECTION;
use axum::http::{HeaderValue, Version};
use axum::response::Response;
use bailey_api::names::HTTP_PORT;
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;
use tokio::time::timeout;

/// A pod that has only just got its address, or its network policy, may not answer at all.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(1);

/// A controller listens only once it can answer.
pub async fn connect(addresses: Vec<IpAddr>) -> Option<TcpStream> {
    for address in addresses {
        if let Ok(Ok(stream)) = timeout(CONNECT_TIMEOUT, TcpStream::connect((address, HTTP_PORT))).await {
            return Some(stream);
        }
    }
    None
}

pub async fn send(stream: TcpStream, mut request: Request) -> hyper::Result<Response> {
    let (mut sender, connection) = hyper::client::conn::http1::handshake(TokioIo::new(stream)).await?;
    tokio::spawn(connection);
    *request.version_mut() = Version::HTTP_11;
    let mut response = sender.send_request(request).await?.map(Body::new);
    // The client's next request should go to the controller itself.
    response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
    Ok(response)
}
