//! Jenkins's HTTP API, so that the scripts and clients that teams have keep working.

mod config_xml;
mod items;
mod json;
mod manage;
mod queue;
mod request;
mod runs;
mod server;
mod test_report;
mod tree;
mod values;
mod workflow;

use std::sync::Arc;

use axum::Router;
use axum::routing::{MethodRouter, get, post};
pub use server::add_headers;

use crate::desk::Desk;

type Routes = Router<Arc<Desk>>;

pub fn routes() -> Routes {
    let objects = [
        ("", get(server::root)),
        ("/me", get(server::user)),
        ("/user/{name}", get(server::user)),
        ("/whoAmI", get(server::user)),
        ("/crumbIssuer", get(server::crumb)),
        ("/pluginManager", get(server::plugins)),
        ("/computer", get(server::computers)),
        ("/queue", get(queue::list)),
        ("/queue/item/{id}", get(queue::item)),
        ("/JOB", get(items::describe)),
        ("/BUILD", get(runs::describe)),
        ("/BUILD/testReport", get(test_report::describe)),
    ];
    let actions = [
        ("/createItem /JOB/createItem", post(manage::create)),
        ("/JOB/config.xml", get(manage::read).post(manage::replace)),
        ("/JOB/doDelete", post(manage::delete)),
        ("/JOB/enable", post(|call| manage::set_disabled(call, false))),
        ("/JOB/disable", post(|call| manage::set_disabled(call, true))),
        ("/JOB/doRename /JOB/confirmRename", post(manage::rename)),
        ("/JOB/build /JOB/buildWithParameters", post(queue::start).get(crate::pages::on_to_start)),
        ("/queue/cancelItem", post(queue::cancel)),
        ("/BUILD/consoleText", get(runs::console)),
        ("/BUILD/logText/progressiveText", get(runs::console_from).post(runs::console_from)),
        ("/BUILD/buildNumber", get(runs::number)),
        ("/BUILD/stop /BUILD/term /BUILD/kill", post(runs::stop)),
        ("/BUILD/doDelete", post(runs::delete)),
        ("/JOB/wfapi /JOB/wfapi/describe", get(workflow::job)),
        ("/JOB/wfapi/runs", get(workflow::runs)),
        ("/BUILD/wfapi /BUILD/wfapi/describe", get(workflow::run)),
        ("/BUILD/wfapi/artifacts", get(workflow::artifacts)),
        ("/BUILD/wfapi/pendingInputActions", get(workflow::inputs)),
        ("/BUILD/wfapi/nextPendingInputAction", get(workflow::next_input)),
        ("/BUILD/wfapi/inputSubmit", post(workflow::submit_input)),
        ("/BUILD/input/{id}/{verdict}", post(workflow::answer_input)),
        ("/BUILD/execution/node/{id}/wfapi/describe", get(workflow::stage)),
        ("/BUILD/execution/node/{id}/wfapi/log", get(workflow::stage_log)),
        ("/pipeline-model-converter/validate", post(server::lint_as_text)),
        ("/pipeline-model-converter/validateJenkinsfile", post(server::lint_as_json)),
    ];
    // Python's clients read `api/python` best as plain JSON.
    let objects = objects.map(|(path, handler)| (format!("{path}/api/json {path}/api/python"), handler));
    let actions = actions.map(|(paths, handler)| (paths.to_owned(), handler));
    objects.into_iter().chain(actions).fold(Router::new(), add)
}

/// Jenkins answers at each of its addresses with and without a final slash.
fn add(routes: Routes, (paths, handler): (String, MethodRouter<Arc<Desk>>)) -> Routes {
    let paths = paths.split(' ').flat_map(|path| [path.to_owned(), format!("{path}/")]);
    paths.fold(routes, |routes, path| routes.route(&path, handler.clone()))
}
