//! `lineament serve`.

use std::io::IsTerminal;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use clap::Args;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::Outcome;
use super::settings::SettingsFlags;
use crate::http;
use crate::service::settings::{LogFormat, LogLevel};
use crate::service::{LINK_LIFE, Service, Settings, allocator};

#[derive(Args)]
pub struct Command {
    #[command(flatten)]
    settings: SettingsFlags,
    /// The address to serve on [default: 127.0.0.1:8080]
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
}

impl Command {
    pub fn run(self) -> Outcome {
        let mut settings = self.settings.load()?;
        settings.listen = self.listen.unwrap_or(settings.listen);
        start_logging(&settings);
        for (name, _) in std::env::vars_os()
            .filter(|(name, _)| Settings::is_unknown_variable(&name.to_string_lossy()))
        {
            tracing::warn!("{name:?} is not a setting, and is ignored; check its spelling");
        }
        allocator::return_large_blocks();
        tokio::runtime::Runtime::new()?.block_on(serve(settings))
    }
}

async fn serve(settings: Settings) -> Outcome {
    let service = Service::start(settings).await?;
    let served = listen(service.clone()).await;
    service.stop().await;
    served
}

async fn listen(service: Arc<Service>) -> Outcome {
    let Settings { listen, stall_seconds, .. } = &service.settings;
    if let Some(file) = &service.new_key_file {
        tracing::info!("the admin key was made and saved in {}", file.display());
    }
    let (mut terminate, mut interrupt) =
        (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let router = http::router(service.clone())?;
    let listener = TcpListener::bind(listen).await.map_err(|cause| {
        format!("cannot listen on {listen:?}: {cause}; choose another address, as in --listen 127.0.0.1:8081")
    })?;
    let address = reachable(listener.local_addr()?);
    // On a full disk the service can still identify, and delete to make room.
    if let Err(error) = service.folder.save_address(address) {
        tracing::warn!(%error, "the command line will need --url");
    }
    tracing::info!("listening on http://{}", listener.local_addr()?);
    if service.is_empty() {
        // On standard output, and not in the log: it is for the person who has just started this.
        let (token, minutes) = (service.sessions.new_link(), LINK_LIFE.as_secs() / 60);
        println!(
            "To open the web page signed in, follow this link once, within {minutes} minutes:"
        );
        println!("http://{address}/#token={token}");
    }
    let stop = async {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
        tracing::info!("shutting down");
    };
    http::serve(listener, router, Duration::from_secs(*stall_seconds), stop).await;
    Ok(())
}

/// The address at which a program on this machine reaches the listener.
fn reachable(mut address: SocketAddr) -> SocketAddr {
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    address
}

/// Libraries log only their warnings, since at finer levels they would quote requests.
fn start_logging(settings: &Settings) {
    let level = match settings.log_level {
        LogLevel::Error => Level::ERROR,
        LogLevel::Warn => Level::WARN,
        LogLevel::Info => Level::INFO,
        LogLevel::Debug => Level::DEBUG,
    };
    let filter =
        Targets::new().with_default(level.min(Level::WARN)).with_target("lineament", level);
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
    let lines = match settings.log_format {
        LogFormat::Text => lines.with_ansi(std::io::stderr().is_terminal()).boxed(),
        LogFormat::Json => lines.json().flatten_event(true).with_span_list(false).boxed(),
    };
    tracing_subscriber::registry().with(lines).with(filter).init();
}
