//! The types of a Parquet file's columns, with the time zones, durations and factors that Arrow records.

use std::panic::{AssertUnwindSafe, catch_unwind};

use base64::Engine;
use polars::prelude::PolarsResult;
use polars_arrow::datatypes::{ArrowDataType, ArrowSchema, IntegerType, TimeUnit};
use polars_arrow::io::ipc::format::ipc::planus::ReadAsRoot;
use polars_arrow::io::ipc::format::ipc::{self, MessageHeaderRef, MessageRef, TypeRef};
use polars_parquet::read::schema::parquet_to_arrow_schema;
use polars_parquet::read::{FileMetadata, infer_schema};

/// Each column's type. polars panics if one column has an Arrow type that it lacks, such as a list
/// view. The other columns then take their types from Parquet's own schema, and from Arrow's one by
/// one.
pub(super) fn schema(metadata: &FileMetadata) -> PolarsResult<ArrowSchema> {
    catch_unwind(AssertUnwindSafe(|| infer_schema(metadata))).unwrap_or_else(|panic| {
        let mut schema = parquet_to_arrow_schema(metadata.schema().fields());
        add_arrow_types(&mut schema, metadata).unwrap_or_else(|| std::panic::resume_unwind(panic));
        Ok(schema)
    })
}

fn add_arrow_types(schema: &mut ArrowSchema, metadata: &FileMetadata) -> Option<()> {
    let mut entries = metadata.key_value_metadata().iter().flatten();
    let encoded = entries
        .find(|entry| entry.key == "ARROW:schema")?
        .value
        .as_ref()?;
    let bytes = base64::prelude::BASE64_STANDARD.decode(encoded).ok()?;
    // A mark and the length come before the message.
    let message = MessageRef::read_as_root(bytes.get(8..)?).ok()?;
    let MessageHeaderRef::Schema(recorded) = message.header().ok()?? else {
        return None;
    };
    for (field, recorded) in schema.iter_values_mut().zip(recorded.fields().ok()??) {
        let recorded = recorded.ok()?;
        field.dtype = match (recorded.type_().ok()??, &field.dtype) {
            (TypeRef::Timestamp(stamp), ArrowDataType::Timestamp(unit, _)) => {
                ArrowDataType::Timestamp(*unit, stamp.timezone().ok()?.map(Into::into))
            }
            (TypeRef::Duration(duration), _) => {
                ArrowDataType::Duration(match duration.unit().ok()? {
                    ipc::TimeUnit::Second => TimeUnit::Second,
                    ipc::TimeUnit::Millisecond => TimeUnit::Millisecond,
                    ipc::TimeUnit::Microsecond => TimeUnit::Microsecond,
                    ipc::TimeUnit::Nanosecond => TimeUnit::Nanosecond,
                })
            }
            (_, text @ ArrowDataType::Utf8View) if recorded.dictionary().ok()?.is_some() => {
                ArrowDataType::Dictionary(IntegerType::Int32, Box::new(text.clone()), false)
            }
            (_, plain) => plain.clone(),
        };
    }
    Some(())
}
