//! The order in which `extends` and `include` apply.

use std::collections::HashMap;
use std::hash::Hash;

pub struct Order<N> {
    /// Weakest first, each once.
    pub nodes: Vec<N>,
    /// The first cycle met, from a node back to itself.
    pub cycle: Option<Vec<N>>,
}

impl<N> Default for Order<N> {
    fn default() -> Self {
        Self { nodes: Vec::new(), cycle: None }
    }
}

/// Puts each root after all that it builds on. A root that another has already brought in moves to its own, later place.
/// It keeps its own stack, so that no length of chain can overflow the program's.
pub fn order<N: Clone + Eq + Hash, E>(
    roots: impl IntoIterator<Item = N>,
    mut bases: impl FnMut(&N) -> Result<Vec<N>, E>,
) -> Result<Order<N>, E> {
    // A node's place in `placed`, or `None` while its bases are being placed.
    let mut places: HashMap<N, Option<usize>> = HashMap::new();
    let mut placed = Vec::<Option<N>>::new();
    let mut cycle = None;
    for root in roots {
        let mut path = Vec::new();
        match places.insert(root.clone(), None).flatten() {
            Some(earlier) => {
                placed[earlier] = None;
                path.push((Vec::new().into_iter(), root));
            }
            None => path.push((bases(&root)?.into_iter(), root)),
        }
        while let Some((waiting, node)) = path.last_mut() {
            let Some(base) = waiting.next() else {
                places.insert(node.clone(), Some(placed.len()));
                placed.push(path.pop().map(|(_, node)| node));
                continue;
            };
            match places.get(&base) {
                None => {
                    places.insert(base.clone(), None);
                    path.push((bases(&base)?.into_iter(), base));
                }
                Some(None) if cycle.is_none() => {
                    let round = path.iter().map(|(_, node)| node).skip_while(|&node| *node != base);
                    cycle = Some(round.chain([&base]).cloned().collect());
                }
                Some(_) => {}
            }
        }
    }
    Ok(Order { nodes: placed.into_iter().flatten().collect(), cycle })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ordered(roots: &str, edges: &[&str]) -> (String, Option<String>) {
        let bases = |node: &char| {
            Ok::<_, ()>(edges.iter().filter_map(|edge| edge.strip_prefix(*node)).flat_map(str::chars).collect())
        };
        let order = order(roots.chars(), bases).unwrap();
        (order.nodes.into_iter().collect(), order.cycle.map(String::from_iter))
    }

    #[test]
    fn a_diamond_applies_once() {
        assert_eq!(ordered("d", &["dbc", "ba", "ca"]), ("abcd".into(), None));
    }

    #[test]
    fn a_root_named_later_wins() {
        assert_eq!(ordered("ba", &["ba"]).0, "ba");
    }

    #[test]
    fn a_cycle_is_named_without_its_way_in() {
        assert_eq!(ordered("a", &["ab", "bc", "cb"]).1, Some("bcb".into()));
    }
}
