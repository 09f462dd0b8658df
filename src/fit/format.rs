//! The names that a FIT gives its nodes and properties.

pub const IMAGES: &str = "images";
pub const CONFIGURATIONS: &str = "configurations";
pub const DATA: &str = "data";
pub const DATA_SIZE: &str = "data-size";
pub const DATA_OFFSET: &str = "data-offset";
pub const DATA_POSITION: &str = "data-position";
/// An image has its data in just one of these ways.
pub const DATA_PLACES: [&str; 3] = [DATA, DATA_OFFSET, DATA_POSITION];
/// No signature covers these, so that the layout can change.
pub const DATA_AND_LOCATION: [&str; 4] = [DATA, DATA_SIZE, DATA_OFFSET, DATA_POSITION];
/// Its presence also marks the data as encrypted.
pub const PLAIN_SIZE: &str = "data-size-unciphered";
/// Names the image whose data this one shares.
pub const IMAGE_DATA: &str = "image-data";
pub const TIMESTAMP: &str = "timestamp";

/// Our additions to an `.its`, none of which reaches the image.
pub const EXTENSION_PREFIX: &str = "mkfit,";
pub const SOURCE: &str = "mkfit,source";
pub const COMPRESS: &str = "mkfit,compress";
pub const INITRAMFS: &str = "mkfit,initramfs";
pub const COMPRESS_INITRAMFS: &str = "mkfit,compress-initramfs";
pub const SPLIT_ELF: &str = "mkfit,split-elf";
pub const LOAD_AUTO: &str = "mkfit,load-auto";
pub const IMAGE_EXTENSIONS: [&str; 6] =
    [SOURCE, COMPRESS, INITRAMFS, COMPRESS_INITRAMFS, SPLIT_ELF, LOAD_AUTO];
/// These three are the root's, and say how each `mkfit,source` is compiled.
pub const INCLUDE: &str = "mkfit,include";
pub const DEFINE: &str = "mkfit,define";
pub const SYMBOLS: &str = "mkfit,symbols";
/// For any node.
pub const ALLOW: &str = "mkfit,allow";

/// Children are known by how their names start.
pub const HASH: &str = "hash";
pub const SIGNATURE: &str = "signature";
pub const CIPHER: &str = "cipher";
pub const DM_VERITY: &str = "dm-verity";

// The properties of those children. The views in `subnodes` read them.
pub const ALGO: &str = "algo";
pub const VALUE: &str = "value";
pub const IGNORE: &str = "uboot-ignore";
pub const KEY_NAME_HINT: &str = "key-name-hint";
pub const PADDING: &str = "padding";
pub const SIGN_IMAGES: &str = "sign-images";
pub const HASHED_NODES: &str = "hashed-nodes";
pub const HASHED_STRINGS: &str = "hashed-strings";
pub const SIGNER_NAME: &str = "signer-name";
pub const SIGNER_VERSION: &str = "signer-version";
pub const COMMENT: &str = "comment";
/// It counts only on a key in the control DTB, but sources carry it in signature nodes too.
pub const REQUIRED: &str = "required";
pub const IV: &str = "iv";
pub const IV_NAME_HINT: &str = "iv-name-hint";
pub const DATA_BLOCK_SIZE: &str = "data-block-size";
pub const HASH_BLOCK_SIZE: &str = "hash-block-size";
pub const NUM_DATA_BLOCKS: &str = "num-data-blocks";
pub const HASH_START_BLOCK: &str = "hash-start-block";
pub const DIGEST: &str = "digest";
pub const SALT: &str = "salt";
