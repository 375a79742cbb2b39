//! `survlab schema`.

use serde_json::{Value, json};

use crate::harness::Scratch;

#[test]
fn the_schema_has_each_key_with_its_range_and_default_and_no_dangling_link() {
    let text = Scratch::new().run(&["schema"]).stdout;
    let schema: Value = serde_json::from_str(&text).unwrap();
    let timeout = &schema["definitions"]["trial.r"]["properties"]["timeout"];
    assert_eq!(timeout["default"], 600);
    assert_eq!(
        timeout["anyOf"][0],
        json!({ "type": "number", "exclusiveMinimum": 0.0 })
    );
    assert_eq!(timeout["anyOf"][1]["items"], timeout["anyOf"][0]);
    assert_eq!(
        schema["definitions"]["itr.python"]["required"],
        json!(["file"])
    );
    for rest in text.split("\"$ref\": \"#").skip(1) {
        let pointer = rest.split_once('"').unwrap().0;
        assert!(schema.pointer(pointer).is_some(), "{pointer}");
    }
}
