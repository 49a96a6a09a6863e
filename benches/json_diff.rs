//! From two JSON texts to their differences, parsing included.

use std::hint::black_box;
use std::time::Duration;

use criterion::{Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use journeys::diff_json;

/// Each takes about 200 bytes, which makes 50 MB.
const ITEMS: usize = 250_000;

fn body(price: impl Fn(usize) -> usize) -> String {
    let item = |id: usize| {
        let about = "A bright leaf from the second flush, picked by hand and dried in the shade of the hills.";
        let stock = format!(r#"{{"shop":{},"online":true}}"#, id % 7);
        format!(
            r#"{{"id":{id},"name":"Tea {id}","price":{},"tags":["loose","black"],"stock":{stock},"about":"{about}"}}"#,
            price(id)
        )
    };
    format!(r#"{{"teas":[{}]}}"#, (0..ITEMS).map(item).collect::<Vec<_>>().join(","))
}

fn json_diff(criterion: &mut Criterion) {
    let baseline = body(|id| id % 20);
    let mut group = criterion.benchmark_group("json_diff");
    group.sampling_mode(SamplingMode::Flat).sample_size(10).warm_up_time(Duration::from_millis(300));
    group.throughput(Throughput::Bytes(2 * baseline.len() as u64));
    for (name, changes) in [("50 MB, ten changes", 10), ("50 MB, every item changed", ITEMS)] {
        let target = body(|id| if id % (ITEMS / changes) == 0 { 99 } else { id % 20 });
        assert_eq!(diff_json(&baseline, &target).unwrap().len(), changes);
        group.bench_function(name, |bencher| bencher.iter(|| diff_json(black_box(&baseline), black_box(&target))));
    }
    group.finish();
}

criterion_group!(benches, json_diff);
criterion_main!(benches);
