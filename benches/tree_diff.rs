//! Two accessibility trees to their differences, and differences to a verdict.

use std::hint::black_box;
use std::time::Duration;

use criterion::{BenchmarkId, Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use journeys::{Node, Rules, diff_trees};

const EDITS: usize = 100;
const NODES_PER_CARD: usize = 5;

fn card(number: usize) -> Node {
    Node::new("listitem", "").with_children([
        Node::new("heading", &format!("Tea {number}")),
        Node::new("StaticText", &format!("{} euros", number % 20)),
        Node::new("link", &format!("More about tea {number}")),
        Node::new("button", "Add to basket"),
    ])
}

fn page(cards: impl IntoIterator<Item = Node>) -> [Node; 1] {
    [Node::new("main", "").with_children([Node::new("list", "").with_children(cards)])]
}

/// Changes, insertions, removals and moves, spread evenly.
fn edited(mut cards: Vec<Node>) -> Vec<Node> {
    let count = cards.len();
    for edit in (0..EDITS).rev() {
        let at = edit * count / EDITS;
        match edit % 4 {
            0 => cards[at].children[1].name = "99 euros".into(),
            1 => cards.insert(at, card(count + edit)),
            2 => drop(cards.remove(at)),
            _ => cards[at..at + 4].rotate_left(1),
        }
    }
    cards
}

fn tree_diff(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("tree_diff");
    group.sampling_mode(SamplingMode::Flat).sample_size(10);
    group.warm_up_time(Duration::from_millis(300)).measurement_time(Duration::from_secs(2));
    for nodes in [5_000, 50_000, 500_000] {
        let cards: Vec<Node> = (0..nodes / NODES_PER_CARD).map(card).collect();
        let (baseline, target) = (page(cards.clone()), page(edited(cards)));
        assert_eq!(diff_trees(&baseline, &target).len(), EDITS);
        group.throughput(Throughput::Elements(nodes as u64));
        group.bench_function(BenchmarkId::new("100 edits", nodes), |bencher| {
            bencher.iter(|| diff_trees(black_box(&baseline), black_box(&target)));
        });
    }

    let differences = diff_trees(&page([]), &page((0..10_000).map(card)));
    let recorded: String =
        Rules::suggest(&differences[..1000]).into_iter().map(|suggestion| suggestion.rule + "\n").collect();
    let globs = (0..1000).map(|number| format!("added listitem \"Gift {number} *\"\n")).collect();
    group.throughput(Throughput::Elements(differences.len() as u64));
    for (name, text, left) in [("1000 recorded rules", recorded, 9000), ("1000 unused globs", globs, 10_000)] {
        let rules = Rules::parse(&text).unwrap();
        assert_eq!(rules.apply(&differences).unexplained.len(), left);
        group.bench_function(BenchmarkId::new(name, differences.len()), |bencher| {
            bencher.iter(|| rules.apply(black_box(&differences)));
        });
    }
    group.finish();
}

criterion_group!(benches, tree_diff);
criterion_main!(benches);
