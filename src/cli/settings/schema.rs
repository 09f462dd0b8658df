//! Keeps `schemas/settings.schema.json` the same as the flags. `SNAPSHOTS=overwrite` writes it anew.

use std::path::Path;

use clap::{Arg, Command, CommandFactory};
use serde_json::{json, Map, Value};

use super::keys::{is_list, is_switch, key, Table};
use crate::cli::command::Cli;

fn of_flag(flag: &Arg) -> Value {
    let choices: Vec<String> =
        flag.get_possible_values().iter().map(|it| it.get_name().into()).collect();
    let one = if choices.is_empty() {
        json!({ "type": ["string", "integer"] })
    } else {
        json!({ "enum": choices })
    };
    let mut schema = if is_switch(flag) {
        json!({ "type": "boolean" })
    } else if is_list(flag) {
        json!({ "anyOf": [one, { "type": "array", "items": one }] })
    } else {
        one
    };
    schema["description"] = flag.get_help().unwrap().to_string().into();
    schema
}

fn of_table(table: Table, parser: &Command) -> Value {
    let flags: Map<String, Value> =
        table.flags(parser).into_iter().map(|it| (key(it).into(), of_flag(it))).collect();
    json!({ "type": "object", "additionalProperties": false, "properties": flags })
}

#[test]
fn the_schema_lists_every_setting() {
    let mut parser = Cli::command();
    parser.build();
    let mut schema =
        json!({ "$schema": "https://json-schema.org/draft/2020-12/schema", "title": super::NAME });
    schema.as_object_mut().unwrap().append(of_table(Table::Top, &parser).as_object_mut().unwrap());
    for table in Table::NAMED {
        schema["properties"][table.name()] = of_table(table, &parser);
    }
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("schemas/settings.schema.json");
    let stored = snapbox::Data::read_from(&path, Some(snapbox::data::DataFormat::Text));
    snapbox::assert_data_eq!(format!("{schema:#}\n"), stored.raw());
}
