//! Seeded property tests: what is written is read back, by us and by another reader.

use std::collections::BTreeMap;

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::support::its::flatten;
use crate::support::Scratch;

#[derive(Clone, Debug)]
struct Node(BTreeMap<String, Vec<u8>>, BTreeMap<String, Node>);

fn nodes() -> impl Strategy<Value = Node> {
    // Few letters, so that names are often tails of each other.
    let properties = || btree_map("[ab#,-]{0,3}x", vec(any::<u8>(), 0..11), 0..5);
    let leaf = properties().prop_map(|properties| Node(properties, BTreeMap::new()));
    leaf.prop_recursive(4, 24, 4, move |inner| {
        (properties(), btree_map("n[a-c_.]{0,5}", inner, 0..4))
            .prop_map(|(properties, children)| Node(properties, children))
    })
}

fn print(node: &Node, path: &str, expected: &mut BTreeMap<String, Vec<u8>>) -> String {
    expected.insert(format!("{path}/"), Vec::new());
    let mut text = String::new();
    for (name, value) in &node.0 {
        expected.insert(format!("{path}:{name}"), value.clone());
        text += &format!("{name} = [{}]; ", hex::encode(value));
    }
    for (name, child) in &node.1 {
        text += &format!("{name} {{ {} }}; ", print(child, &format!("{path}/{name}"), expected));
    }
    text
}

proptest! {
    #![proptest_config(Config { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn write_then_read_gives_the_tree_back(
        extra in nodes(),
        payloads in vec(vec(any::<u8>(), 1..70), 1..5),
        layout in prop::sample::select(vec!["", "--external", "--align 64", "--position 0x8000"]),
    ) {
        let (scratch, mut expected) = (Scratch::new(), BTreeMap::new());
        let mut images = String::new();
        for (index, payload) in payloads.iter().enumerate() {
            scratch.write(format!("file-{index}"), payload);
            images += &format!("i{index} {{ data = /incbin/(\"file-{index}\"); type = \"filesystem\"; hash {{ algo = \"sha256\"; }}; }}; ");
        }
        let vendor = print(&extra, "/vendor", &mut expected);
        scratch.write("a.its", format!("/dts-v1/; / {{ description = \"\"; images {{ {images} }}; vendor {{ {vendor} }}; }};"));
        scratch.mkfit(&format!("build a.its {layout}")).clean();

        let mut found = flatten(&scratch.read("a.itb"));
        found.retain(|path, _| path.starts_with("/vendor"));
        prop_assert_eq!(found, expected);
        scratch.mkfit("extract a.itb -o out").clean();
        for (index, payload) in payloads.iter().enumerate() {
            prop_assert_eq!(&scratch.read(format!("out/i{index}")), payload);
        }
        scratch.mkfit(&format!("build out/image.its {layout}")).clean();
        prop_assert_eq!(scratch.read("out/image.itb"), scratch.read("a.itb"));
    }
}
