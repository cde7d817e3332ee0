//! What is promised for good, and the docs that are generated from it.

mod generated_docs;
mod layout;
mod links;
mod query_plans;
mod stored_data;
mod upgrade;
