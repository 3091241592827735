//! Each cluster manager's rules, played one container at a time with none of the product's arithmetic.

use std::collections::BTreeMap;

use sparkrig::testing::master::Manager;

#[derive(Clone, Copy, Debug, Default)]
pub struct Amount {
    pub millicores: u64,
    pub mib: u64,
}

impl Amount {
    fn take(&mut self, other: Self) {
        self.millicores = self.millicores.saturating_sub(other.millicores);
        self.mib -= other.mib;
    }

    fn give_back(&mut self, other: Self) {
        self.millicores += other.millicores;
        self.mib += other.mib;
    }
}

/// Another job's executor, container or pod.
#[derive(Clone, Copy, Debug)]
pub struct Tenant {
    pub node: usize,
    pub holds: Amount,
    pub is_in_our_share: bool,
}

#[derive(Clone, Debug)]
pub struct Cluster {
    pub manager: Manager,
    pub nodes: Vec<Amount>,
    /// In the order in which they leave.
    pub tenants: Vec<Tenant>,
    /// A queue or a quota.
    pub share: Option<Amount>,
    pub largest_container: Option<Amount>,
    /// False for YARN's default resource calculator.
    pub places_by_cores: bool,
    /// Which of the nodes with room gets the driver or application master.
    pub luck: usize,
}

/// What is free at one moment.
#[derive(Clone, Debug)]
pub struct Free {
    pub nodes: Vec<Amount>,
    pub share: Option<Amount>,
}

#[derive(Clone, Debug)]
pub struct Application {
    pub conf: BTreeMap<String, String>,
    pub is_python: bool,
    pub in_cluster_mode: bool,
}

impl Application {
    /// A count, or a size in MiB.
    pub fn number(&self, key: &str) -> Option<u64> {
        let value = self.conf.get(&format!("spark.{key}"))?;
        Some(match value.strip_suffix('g') {
            Some(gib) => gib.parse::<u64>().unwrap() * 1024,
            None => value.trim_end_matches('m').parse().unwrap(),
        })
    }

    pub fn heap(&self) -> u64 {
        self.number("executor.memory").unwrap_or(1024)
    }

    fn is_dynamic(&self) -> bool {
        self.conf.contains_key("spark.dynamicAllocation.enabled")
    }

    fn task_cpus(&self) -> u64 {
        self.number("task.cpus").unwrap_or(1)
    }

    fn overhead(&self, manager: Manager, role: &str, heap: u64) -> u64 {
        let is_python_pod = manager == Manager::Kubernetes && self.in_cluster_mode && self.is_python;
        let set_factor = self.conf.get(&format!("spark.{role}.memoryOverheadFactor"));
        let factor = set_factor.map_or(if is_python_pod { 0.4 } else { 0.1 }, |factor| factor.parse().unwrap());
        self.number(&format!("{role}.memoryOverhead")).unwrap_or(((heap as f64 * factor) as u64).max(384))
    }

    /// How many executors it asks for when it has more tasks than it can run.
    fn most_executors(&self, manager: Manager) -> u64 {
        if self.is_dynamic() {
            self.number("dynamicAllocation.maxExecutors").unwrap_or(u64::MAX)
        } else if manager == Manager::Standalone {
            u64::MAX
        } else {
            self.number("executor.instances").unwrap_or(2)
        }
    }

    /// On YARN and Kubernetes, Spark holds its first task back until 80% of its first executors have registered.
    fn executors_awaited(&self, manager: Manager) -> u64 {
        if manager == Manager::Standalone {
            return 1;
        }
        let first = self.number("executor.instances").unwrap_or(if self.is_dynamic() { 0 } else { 2 });
        (first * 4).div_ceil(5).max(1)
    }
}

/// What an application has at one moment.
#[derive(Clone, Copy, Debug)]
pub struct Grant {
    pub cores: u64,
    pub tasks: u64,
    pub has_started: bool,
    /// For a task of the executor that runs the most. `None` with no executor.
    pub heap_per_task: Option<u64>,
    pub overhead_per_task: Option<u64>,
}

impl Cluster {
    pub fn free_now(&self) -> Free {
        let mut free = Free { nodes: self.nodes.clone(), share: self.share };
        for tenant in &self.tenants {
            free.nodes[tenant.node].take(tenant.holds);
            if let Some(share) = &mut free.share
                && tenant.is_in_our_share
            {
                share.take(tenant.holds);
            }
        }
        free
    }

    /// What the application has now, and after each tenant has left.
    pub fn play(&self, application: &Application) -> Vec<Grant> {
        let mut run = Run { cluster: self, application, free: self.free_now(), has_driver: false, executors: vec![] };
        let mut grants = vec![run.schedule()];
        for tenant in &self.tenants {
            run.free.nodes[tenant.node].give_back(tenant.holds);
            if let Some(share) = &mut run.free.share
                && tenant.is_in_our_share
            {
                share.give_back(tenant.holds);
            }
            grants.push(run.schedule());
        }
        grants
    }
}

struct Run<'a> {
    cluster: &'a Cluster,
    application: &'a Application,
    free: Free,
    /// Or an application master.
    has_driver: bool,
    /// The cores of each.
    executors: Vec<u64>,
}

impl Run<'_> {
    fn schedule(&mut self) -> Grant {
        let manager = self.cluster.manager;
        let application = self.application;
        self.has_driver = self.has_driver || self.start_driver();
        if self.has_driver && manager == Manager::Standalone {
            self.start_on_workers();
        } else if self.has_driver {
            self.start_containers();
        }
        let tasks = self.executors.iter().map(|cores| cores / application.task_cpus());
        let busiest = tasks.clone().max().filter(|&tasks| tasks > 0);
        let overhead = application.overhead(manager, "executor", application.heap());
        Grant {
            cores: self.executors.iter().sum(),
            tasks: tasks.sum(),
            has_started: busiest.is_some() && self.executors.len() as u64 >= application.executors_awaited(manager),
            heap_per_task: busiest.map(|tasks| application.heap() / tasks),
            overhead_per_task: busiest.map(|tasks| overhead / tasks),
        }
    }

    fn start_driver(&mut self) -> bool {
        let manager = self.cluster.manager;
        let application = self.application;
        let heap = application.number("driver.memory").unwrap_or(1024);
        let mib = match (manager, application.in_cluster_mode) {
            (Manager::Standalone, true) => heap,
            (_, true) => heap + application.overhead(manager, "driver", heap),
            (Manager::Yarn, false) => 512 + 384,
            (_, false) => return true,
        };
        self.place(1, mib, self.cluster.luck)
    }

    /// Starts one container, if the manager admits it and both the share and a node have room.
    fn place(&mut self, cores: u64, mib: u64, luck: usize) -> bool {
        let Cluster { manager, largest_container, places_by_cores, .. } = *self.cluster;
        if largest_container.is_some_and(|largest| mib > largest.mib || cores * 1000 > largest.millicores) {
            return false;
        }
        let mib = if manager == Manager::Yarn { mib.next_multiple_of(1024) } else { mib };
        let need = Amount { millicores: if places_by_cores { cores * 1000 } else { 0 }, mib };
        let holds = |room: &Amount| room.millicores >= need.millicores && room.mib >= need.mib;
        let mut hosts: Vec<_> = self.free.nodes.iter_mut().filter(|room| holds(room)).collect();
        if hosts.is_empty() || !self.free.share.iter().all(holds) {
            return false;
        }
        let chosen = luck % hosts.len();
        hosts[chosen].take(need);
        self.free.share.iter_mut().for_each(|share| share.take(need));
        true
    }

    fn start_containers(&mut self) {
        let manager = self.cluster.manager;
        let application = self.application;
        let cores = application.number("executor.cores").unwrap_or(1);
        let mut mib = application.heap()
            + application.overhead(manager, "executor", application.heap())
            + application.number("memory.offHeap.size").unwrap_or(0);
        if application.is_python && (manager == Manager::Yarn || application.in_cluster_mode) {
            mib += application.number("executor.pyspark.memory").unwrap_or(0);
        }
        while (self.executors.len() as u64) < application.most_executors(manager) && self.place(cores, mib, 0) {
            self.executors.push(cores);
        }
    }

    /// One round of a standalone master. It deals cores to the workers in turn, those with the most free first. With
    /// the executor's cores unset it deals them singly, and all that a worker gets in this round make one new executor.
    fn start_on_workers(&mut self) {
        let application = self.application;
        let set_cores = application.number("executor.cores");
        let heap = application.heap();
        let deal = set_cores.unwrap_or(1);
        let mut wanted = application.number("cores.max").unwrap_or(u64::MAX) - self.executors.iter().sum::<u64>();
        let mut turns: Vec<_> = self.free.nodes.iter_mut().map(|worker| (worker, None::<usize>)).collect();
        turns.sort_by_key(|(worker, _)| u64::MAX - worker.millicores);
        while !turns.is_empty() {
            turns.retain_mut(|(worker, newest)| {
                if wanted < deal || worker.millicores < deal * 1000 {
                    return false;
                }
                if set_cores.is_some() || newest.is_none() {
                    let is_at_limit = self.executors.len() as u64 >= application.most_executors(Manager::Standalone);
                    if worker.mib < heap || is_at_limit {
                        return false;
                    }
                    worker.mib -= heap;
                    *newest = Some(self.executors.len());
                    self.executors.push(0);
                }
                self.executors[newest.unwrap()] += deal;
                worker.millicores -= deal * 1000;
                wanted -= deal;
                true
            });
        }
    }
}
