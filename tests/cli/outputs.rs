//! What `--output` and `--report` may replace.
