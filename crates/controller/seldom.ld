/*
 * The kernel maps a program 64 KiB at a time, so code that never runs is resident if its neighbour is.
 * This sets apart, by the functions' names, what a controller may never need. A name that is missing or
 * out of date only costs memory. docs/performance.md says how to check.
 */
SECTIONS {
  .text.seldom : {
    /* Types share destructors, so one that is in use can bear any of the names below. */
    *(.text.*drop_in_place*)

    /* Errors, help and backtraces. */
    *(.text.unlikely.*)
    *(.text.*gimli*)
    *(.text.*core..fmt..Debug* .text.*anyhow* .text.*serde_path_to_error* .text.*clap_builder6output*)

    /* Formats, patterns and long sorts. */
    *(.text.*serde_saphyr* .text.*granit_parser* .text.*annotate_snippets* .text.*jsonpath_rust*)
    *(.text.*quick_xml* .text.*encoding_rs* .text.*zlib_rs* .text.*rust_decimal*)
    *(.text.*regex* .text.*aho_corasick* .text.*slice4sort*stable*)

    /* Forges, mail and logins. */
    *(.text._ZN2h2* .text.*$h2..* .text.*proto2h2* .text.*reqwest* .text.*lettre* .text._ZN3url*)
    *(.text.*openidconnect* .text.*oauth2* .text.*num_bigint* .text.*curve25519* .text._ZN4sha2*)

    /* Methods and steps that a plain build does without. */
    *(.text.*bailey_pipeline*builtins* .text.*bailey_pipeline*docker* .text.*bailey_pipeline*wrappers*)

    /* Backups, stock Jenkins, pages and the HTTP API. */
    *(.text.*bailey_*backup* .text.*bailey_config_xml* .text.*bailey_controller*jenkins*)
    *(.text.*axum..handler* .text.*tower_http*services* .text.*bailey_controller*http*login*)
    *(.text.*bailey_controller*http*compat* .text.*bailey_controller*http*pages*)
  }
} INSERT AFTER .text;
