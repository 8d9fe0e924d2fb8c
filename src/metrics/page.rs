//! The metrics, read from the kernel at each scrape. Their names and labels are public.

use std::fmt;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, MetricEncoder, NoLabelSet, prometheus_text};
use prometheus_client::metrics::MetricType;
use prometheus_client::registry::Registry;
use skyloom_kernel::{Node, Statement};

use super::{process, published};

#[derive(Debug, Default)]
pub struct Page(Vec<Family>);

#[derive(Debug)]
struct Family {
    /// A counter's ends in `_total`.
    name: &'static str,
    help: &'static str,
    label: Option<&'static str>,
    values: Vec<(String, f64)>,
}

pub fn render(node: &Node) -> String {
    let mut page = Page::default();
    for add in [process::add, add_scheduler, add_services, add_sockets, published::add] {
        add(&mut page, node);
    }
    let (mut registry, mut text) = (Registry::default(), String::new());
    registry.register_collector(Box::new(page));
    prometheus_text::encode(&mut text, &registry).expect("a string takes any text");
    text
}

fn add_scheduler(page: &mut Page, node: &Node) {
    let load = node.load();
    page.add("skyloom_workers", "Worker threads, with the spare ones.", load.workers as f64);
    page.add("skyloom_run_queue_services", "Services that wait for a worker.", load.run_queue as f64);
    page.add("skyloom_timers", "Timers that are set.", load.timers as f64);
}

fn add_services(page: &mut Page, node: &Node) {
    let statements = node.statements();
    let mut add = |name, help, value: fn(&Statement) -> f64| {
        page.add_labelled(name, help, "service", statements.iter().map(|(service, it)| (&**service, value(it))));
    };
    add("skyloom_services", "Living services.", |it| it.living as f64);
    add("skyloom_service_launches_total", "Services launched.", |it| it.launches as f64);
    add("skyloom_service_messages_total", "Messages taken from mailboxes.", |it| it.messages as f64);
    add("skyloom_service_busy_seconds_total", "Time that workers spent on messages.", |it| it.busy.as_secs_f64());
    add("skyloom_service_mailbox_messages", "Messages that wait in mailboxes.", |it| it.mailbox as f64);
    add("skyloom_service_heap_bytes", "Size of the Lua heaps.", |it| it.heap_bytes as f64);
    add("skyloom_service_running_seconds", "Age of the oldest message in hand.", |it| it.longest_message.as_secs_f64());
}

fn add_sockets(page: &mut Page, node: &Node) {
    let census = node.socket_census();
    let kinds = [("listener", census.listeners), ("tcp", census.connections), ("udp", census.udp)];
    page.add_labelled("skyloom_sockets", "Open sockets.", "kind", kinds.map(|(kind, count)| (kind, count as f64)));
    page.add("skyloom_socket_accepts_total", "Connections accepted.", census.accepted as f64);
    page.add("skyloom_socket_received_bytes_total", "Bytes read from sockets.", census.received as f64);
    page.add("skyloom_socket_sent_bytes_total", "Bytes written to sockets.", census.sent as f64);
    page.add("skyloom_socket_queued_bytes", "Bytes that wait for peers to read them.", census.queued as f64);
}

impl Page {
    pub fn add(&mut self, name: &'static str, help: &'static str, value: f64) {
        self.0.push(Family { name, help, label: None, values: vec![(String::new(), value)] });
    }

    pub fn add_labelled<'a>(
        &mut self,
        name: &'static str,
        help: &'static str,
        label: &'static str,
        values: impl IntoIterator<Item = (&'a str, f64)>,
    ) {
        let values = values.into_iter().map(|(key, value)| (key.into(), value)).collect();
        self.0.push(Family { name, help, label: Some(label), values });
    }
}

impl Collector for Page {
    fn encode(&self, mut page: DescriptorEncoder) -> fmt::Result {
        for Family { name, help, label, values } in &self.0 {
            // The encoder puts the suffix back.
            let counter = name.strip_suffix("_total");
            let kind = if counter.is_some() { MetricType::Counter } else { MetricType::Gauge };
            let encode = |series: &mut MetricEncoder, value: &f64| match counter {
                Some(_) => series.encode_counter::<NoLabelSet, f64, f64>(value, None),
                None => series.encode_gauge(value),
            };
            let mut family = page.encode_descriptor(counter.unwrap_or(name), help, None, kind)?;
            for (key, value) in values {
                match label {
                    Some(label) => encode(&mut family.encode_family(&[(*label, key)])?, value)?,
                    None => encode(&mut family, value)?,
                }
            }
        }
        Ok(())
    }
}
