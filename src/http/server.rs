//! Accepting connections, and letting them finish when the service stops.

use std::time::Duration;

use axum::Router;
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;

/// Under the ten seconds that container runtimes wait before they kill.
const GRACE: Duration = Duration::from_secs(8);
/// Each connection's read buffer, which lies outside the memory that bodies are admitted by.
const BUFFER: usize = 64 << 10;

/// Serves until `stop` resolves, then answers the requests that have begun. `axum::serve` is not
/// used because it would wait for a client's headers for ever.
pub async fn serve(
    mut listener: TcpListener,
    router: Router,
    stall: Duration,
    stop: impl Future<Output = ()>,
) {
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(stall).max_buf_size(BUFFER);
    let (connections, mut stop) = (GracefulShutdown::new(), std::pin::pin!(stop));
    loop {
        let (stream, _) = tokio::select! {
            accepted = Listener::accept(&mut listener) => accepted,
            () = &mut stop => break,
        };
        // This fails only for a connection that has been closed already.
        _ = stream.set_nodelay(true);
        let connection =
            http.serve_connection(TokioIo::new(stream), TowerToHyperService::new(router.clone()));
        tokio::spawn(connections.watch(connection));
    }
    drop(listener);
    if tokio::time::timeout(GRACE, connections.shutdown()).await.is_err() {
        tracing::warn!("some requests did not finish in time");
    }
}
