#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| mkfit::fuzzing::bzip2(bytes));
