use std::collections::VecDeque;
use std::sync::Arc;
use std::{io, thread};

use parking_lot::Mutex;

const MAX_THREADS: usize = 8;

type Job = Box<dyn FnOnce() + Send>;

/// Threads for work that waits on the system, such as looking up a name. They exist only while there is work.
#[derive(Default)]
pub struct BlockingPool(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    jobs: VecDeque<Job>,
    threads: usize,
}

impl BlockingPool {
    /// Queues `job`. Fails if a thread is wanted and cannot start.
    pub fn run(&self, job: impl FnOnce() + Send + 'static) -> io::Result<()> {
        let mut state = self.0.lock();
        if state.threads < MAX_THREADS {
            let shared = self.0.clone();
            thread::Builder::new().name("blocking".into()).spawn(move || {
                while let Some(job) = next_job(&shared) {
                    job();
                }
            })?;
            state.threads += 1;
        }
        state.jobs.push_back(Box::new(job));
        Ok(())
    }
}

fn next_job(state: &Mutex<State>) -> Option<Job> {
    let mut state = state.lock();
    let job = state.jobs.pop_front();
    state.threads -= usize::from(job.is_none());
    job
}
