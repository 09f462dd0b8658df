//! Root file systems with a dm-verity hash tree.

use rand_chacha::rand_core::{RngCore, SeedableRng};

use crate::support::blob::property;
use crate::support::its::{change, damage, find, flatten, image, made_up, patch};
use crate::support::{keys, loader, Scratch};

const NODE: &str = "/images/root/dm-verity";

fn noise(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    rand_chacha::ChaCha20Rng::seed_from_u64(1).fill_bytes(&mut bytes);
    bytes
}

fn with_root(length: usize, algo: &str, data_block: usize, hash_block: usize) -> Scratch {
    let scratch = made_up("loadables = \"root\";");
    scratch.write("root.img", noise(length));
    let node = format!("dm-verity {{ algo = \"{algo}\"; data-block-size = <{data_block}>; hash-block-size = <{hash_block}>; panic-on-corruption; }};");
    change(&scratch, "/images", &image("root", "root.img", "filesystem", &node));
    scratch
}

fn cell(image: &[u8], node: &str, name: &str) -> usize {
    u32::from_be_bytes(property(image, node, name).unwrap().try_into().unwrap()) as usize
}

#[test]
fn the_tree_follows_the_data_and_the_salt_follows_the_content() {
    let scratch = with_root(1 << 20, "sha256", 4096, 4096);
    scratch.mkfit("check image.its").clean();
    scratch.mkfit("build image.its").refuses("bad-verity").says("--external");
    scratch.shell("mkfit build image.its -E; mkfit build image.its -E -j1 -o again.itb; cmp image.itb again.itb").clean();
    let built = scratch.read("image.itb");
    assert_eq!(
        ["num-data-blocks", "hash-start-block"].map(|it| cell(&built, NODE, it)),
        [256, 256]
    );
    assert_eq!(cell(&built, "/images/root", "data-size"), (1 << 20) + 3 * 4096);
    assert_eq!(find(&built, &noise(64)) % 4096, 0);
    assert!(property(&built, NODE, "panic-on-corruption").is_some());
    scratch.shell("mkfit extract image.itb -o parts; mkfit build parts/image.its -E -o again.itb; cmp image.itb again.itb").ok();
    patch(&scratch, "root.img", &noise(8), b"changed!");
    scratch.mkfit("build image.its -E").clean();
    assert_ne!(property(&scratch.read("image.itb"), NODE, "salt"), property(&built, NODE, "salt"));
}

#[test]
fn verify_checks_the_tree_and_a_signature_covers_the_node() {
    let scratch = with_root(64 << 10, "sha256", 4096, 4096);
    keys::add_rsa(&scratch);
    scratch.mkfit("build image.its -E --key keys/dev.key").clean();
    scratch.mkfit("verify image.itb --key dev.pub --strict").ok();
    let built = scratch.read("image.itb");
    patch(&scratch, "image.itb", property(&built, NODE, "digest").unwrap(), &[0; 32]);
    scratch.mkfit("verify image.itb --key dev.pub").refuses("bad-signature");
    scratch.mkfit("verify image.itb").refuses("hash-mismatch").says("dm-verity digest");
    change(&scratch, "/images/root", "/delete-node/ hash-1;");
    scratch.mkfit("build image.its -E").ok();
    let mut built = scratch.read("image.itb");
    damage(&scratch, "image.itb", "root.img");
    scratch.mkfit("verify image.itb").refuses("hash-mismatch").says("dm-verity digest");
    *built.last_mut().unwrap() ^= 1;
    scratch.write("image.itb", built);
    scratch.mkfit("verify image.itb").refuses("hash-mismatch").says("hash tree");
}

#[test]
fn what_linux_could_not_use_is_refused() {
    for (path, members, cause) in [
        (NODE, "algo = \"crc32\";", "sha256"),
        (NODE, "data-block-size = <1000>;", "power of two"),
        (NODE, "/delete-property/ hash-block-size;", "hash-block-size"),
        ("/images/root", "data = [00 01];", "whole blocks"),
        ("/images/root", "type = \"firmware\";", "no file system"),
    ] {
        let scratch = with_root(8192, "sha256", 4096, 4096);
        change(&scratch, path, members);
        scratch.mkfit("build image.its -E").refuses("bad-verity").says(cause).says("image.its:");
    }
    let scratch = with_root(8192, "sha256", 4096, 4096);
    scratch
        .mkfit("build image.its -E --loader u-boot@2025.01")
        .warns("bad-verity")
        .says("before 2026.10");
}

#[test]
fn pack_takes_the_file_systems_block_size_and_pads_to_it() {
    let scratch = with_root(8192, "sha256", 4096, 4096);
    let pack = "pack --kernel Image --dtb alpha.dtb --rootfs root.img --verity -o packed.itb";
    let mut ext4 = vec![0; 8192];
    ext4[1080..1082].copy_from_slice(b"\x53\xef");
    scratch.write("root.img", ext4);
    scratch.mkfit("build image.its -E").refuses("bad-verity").says("data-block-size = <1024>");
    scratch.mkfit(&format!("{pack} --emit-its packed.its")).clean();
    assert_eq!(
        cell(&scratch.read("packed.itb"), "/images/rootfs/dm-verity", "data-block-size"),
        1024
    );
    scratch
        .shell("mkfit build packed.its --align 4096 -o again.itb; cmp packed.itb again.itb")
        .clean();
    scratch.write("root.img", noise(5000));
    scratch.mkfit(pack).ok().says("padded");
    scratch.mkfit("verify packed.itb --strict").ok();
}

#[test]
#[ignore = "needs veritysetup"]
fn veritysetup_accepts_every_shape_of_tree() {
    for (length, algo, data_block, hash_block) in [
        (4096, "sha256", 4096, 4096),
        (129 * 4096, "sha256", 4096, 4096),
        (3 << 20, "sha512", 512, 512),
        (1 << 20, "sha1", 1024, 4096),
        (1 << 20, "sha384", 4096, 1024),
    ] {
        let scratch = with_root(length, algo, data_block, hash_block);
        scratch.shell("mkfit build image.its -E; mkfit extract image.itb -o parts").ok();
        let built = scratch.read("image.itb");
        let [digest, salt] =
            ["digest", "salt"].map(|it| hex::encode(property(&built, NODE, it).unwrap()));
        let (blocks, start) =
            (cell(&built, NODE, "num-data-blocks"), cell(&built, NODE, "hash-start-block"));
        let script = format!(
            "PATH=$PATH:/usr/sbin; veritysetup verify parts/root parts/root {digest} --no-superblock --salt {salt} --hash {algo} \
             --data-block-size {data_block} --hash-block-size {hash_block} --data-blocks {blocks} --hash-offset {}",
            start * hash_block
        );
        scratch.shell(&script).ok();
    }
}

#[test]
#[ignore = "needs the newest mkimage, and veritysetup"]
fn mkimages_tree_verifies_and_the_stand_in_writes_the_same_nodes() {
    let scratch = with_root(1 << 20, "sha256", 4096, 4096);
    let mkimage = loader("tools", "newest").join("run/mkimage");
    scratch
        .shell(&format!(
            "PATH=$PATH:/usr/sbin '{}' -E -B 1000 -f image.its theirs.itb",
            mkimage.display()
        ))
        .ok();
    scratch.mkfit("verify theirs.itb --strict").ok();
    let theirs = scratch.read("theirs.itb");
    change(
        &scratch,
        NODE,
        &format!("salt = [{}];", hex::encode(property(&theirs, NODE, "salt").unwrap())),
    );
    scratch.mkfit("compat mkimage -E -B 1000 -f image.its ours.itb").ok();
    let of_root = |image: &[u8]| {
        flatten(image)
            .into_iter()
            .filter(|it| it.0.starts_with("/images/root/"))
            .collect::<Vec<_>>()
    };
    assert_eq!(of_root(&scratch.read("ours.itb")), of_root(&theirs));
}
