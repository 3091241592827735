//! The shape that a ResourceManager's pages add up to.

use std::collections::BTreeSet;

use super::allocation::{self, CAPACITY};
use super::nodes::{Labels, Node};
use super::queue::{Partition, SchedulerPage};
use crate::base::error::{Error, Result};
use crate::cluster::error::Answer;
use crate::cluster::shape::{Limit, Shape};
use crate::install::hadoop_site::Site;
use crate::spark::conf::Conf;
use crate::spark::key::YARN_QUEUE;

pub struct Pages {
    pub nodes: Vec<Node>,
    pub scheduler: SchedulerPage,
    /// The server's own configuration, which some sites show only to administrators.
    pub site: Answer<Site>,
    pub non_exclusive_labels: Answer<BTreeSet<String>>,
}

pub fn shape(pages: Pages, mut site: Site, conf: &Conf, user: &str) -> Result<Shape> {
    let mut notes = Vec::new();
    // The server's page leaves out capacity-scheduler.xml, so this machine's files still count beneath it.
    match pages.site {
        Ok(servers) => site.overlay(servers),
        Err(error) => notes.push(format!("cannot read YARN's settings ({error}), so this machine's copy is used")),
    }
    let placement = pages.scheduler.place(conf.get(&YARN_QUEUE).unwrap_or("default"), user, &site, &mut notes);

    let is_fair = pages.scheduler.is_fair();
    let mut limits = allocation::limits(&site, is_fair, &placement.path());
    if let Some(max) = placement.maximum_allocation() {
        // The running scheduler has the last word. A setting that agrees with it says where to change it.
        limits.max_memory.take_if(|limit| limit.value != max.memory);
        limits.max_millicores.take_if(|limit| limit.value != max.millicores);
        let origin = format!("the maximum allocation of queue {}", placement.path());
        Limit::lower(&mut limits.max_memory, Some(max.memory), &origin);
        Limit::lower(&mut limits.max_millicores, Some(max.millicores), &origin);
    }
    // A stale file must not cap what the scheduler says that it grants.
    limits.rounds_up_to.take_if(|most| limits.max_memory.as_ref().is_some_and(|limit| limit.value > *most));
    if limits.max_memory.is_none() {
        return Err(Error::new("neither the ResourceManager nor yarn-site.xml tells YARN's maximum allocation"));
    }

    let labels = if pages.scheduler.is_capacity() {
        let non_exclusive = pages.non_exclusive_labels.unwrap_or_else(|error| {
            notes.push(format!("cannot read YARN's node labels ({error}), so each counts as exclusive"));
            BTreeSet::new()
        });
        Labels::new(conf, &site, placement.default_label(), non_exclusive)
    } else {
        Labels::default()
    };
    let label = labels.executors.as_str();
    let size = labels.partition_size(&pages.nodes);
    let calculator = site.get(&format!("{CAPACITY}resource-calculator"));
    limits.places_by_cores = (pages.scheduler.places_by_cores(label, size, limits.memory_step))
        .or(calculator.map(|class| !class.ends_with("DefaultResourceCalculator")))
        // Where nothing tells, counting cores asks for no more than will be granted.
        .unwrap_or_else(|| pages.nodes.iter().all(|node| !node.has_overbooked_cores()));
    // Even where it places by memory alone, YARN refuses more vcores than any node has.
    let max_cores = pages.nodes.iter().map(|node| node.capacity().millicores).max().filter(|&most| most > 0);
    Limit::lower(&mut limits.max_millicores, max_cores, "the largest node");
    let partition = Partition { label, size, step: limits.memory_step, places_by_cores: limits.places_by_cores };
    let share = placement.share(user, &partition);
    let mut shape = labels.shape(&pages.nodes);
    notes.append(&mut shape.notes);
    notes.extend(placement.masters_note(&labels.master, limits.min.memory.max(limits.memory_step)));
    Ok(Shape { limits, share, notes, ..shape })
}
