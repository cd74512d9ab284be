//! What to do in place of the plugin steps, classes and methods that people use most.

use crate::steps::workspace::docker::{NAME_THE_SERVER, USE_A_SIDECAR};

pub const USE_CURL: &str = "send the request with `httpRequest`";

const BUILD_THEN_UPLOAD: &str = "run the build tool with `sh`, and send its files with `rtUpload`";

/// Names, with spaces between them, and the advice for them.
type Advice = &'static [(&'static str, &'static str)];

const STEPS: Advice = &[
    ("bat", "use `sh`, since every agent is Linux"),
    ("powershell", "use `pwsh` or `sh`, since every agent is Linux"),
    (
        "rtMavenRun rtMavenDeployer rtMavenResolver rtGradleRun rtGradleDeployer rtGradleResolver",
        BUILD_THEN_UPLOAD,
    ),
    ("withDockerServer", NAME_THE_SERVER),
    ("dockerNode", "use `docker.image(...).inside`"),
    ("nvm", "use an image that has the tool, and call it with `sh`"),
    ("s3Upload s3Download ecrLogin awsIdentity", "run `aws` with `sh` inside `withAWS`"),
    ("allure cucumber", "keep the report with `publishHTML` or `archiveArtifacts`"),
    (
        "publishCoverage coberturaAdapter coberturaReportAdapter istanbulCoberturaAdapter jacocoAdapter",
        "use `recordCoverage`, as in `recordCoverage tools: [[parser: 'COBERTURA', pattern: 'coverage.xml']]`",
    ),
    ("scanForIssues publishIssues", "use `recordIssues`"),
    (
        "androidLintParser ansibleLint clangAnalyzer codeNarc cpd cppCheck cppLint cssLint errorProne goLint \
         groovyScript hadoLint javaDoc jsHint msBuild myPy npmAudit owaspDependencyCheck pep8 pyDocStyle ruboCop \
         sphinxBuild taskScanner yamlLint",
        "have the tool write SARIF or Checkstyle XML, and give `recordIssues` the tool `sarif` or `checkStyle`",
    ),
    (
        "excludeModule excludeNamespace excludePackage includeModule includeNamespace includePackage",
        "filter with `includeFile` or `excludeFile`",
    ),
    ("nunit mstest", "use `xunit` with the tool `NUnit3`, `NUnit2` or `MSTest`"),
    (
        "testNG AUnit CUnit CppTest embUnit FPCUnit gtester MbUnit Valgrind",
        "write JUnit XML, and publish it with `junit`",
    ),
    ("telegramSend", "call its API with `httpRequest`"),
    ("bitbucketStatusNotify", "use `publishChecks`"),
    (
        "latestSavedBuild downstream workspace",
        "choose the build with `specific`, `upstream` or `lastSuccessful`",
    ),
];

const CLASSES: Advice = &[
    (
        "File FileReader FileWriter FileInputStream FilePath Files Paths",
        "use `readFile`, `writeFile` and `fileExists`",
    ),
    ("Jenkins Hudson", "use `currentBuild`, `env` and the `build` step"),
    ("Runtime ProcessBuilder", "run the command with `sh`"),
    ("Artifactory", BUILD_THEN_UPLOAD),
    ("Thread", "use the `sleep` and `parallel` steps"),
    ("WsCleanup", "use the `cleanWs` step"),
    ("DOMBuilder DOMCategory StreamingMarkupBuilder", "use `XmlSlurper`, `XmlParser` or `MarkupBuilder`"),
    ("Yaml", "use `readYaml` and `writeYaml`"),
    ("InetAddress Socket", "run the command with `sh`"),
];

const MEMBERS: Advice = &[
    ("execute", "run the command with `sh`"),
    ("openConnection openStream", USE_CURL),
    ("exit", "use `error` or `return`"),
];

const BUILD_PROPERTIES: Advice = &[("keepLog", "remove it, and raise the Pipeline's `retention`")];

const GLOBALS: Advice = &[
    ("openshift", "run oc with `sh`"),
    ("manager", "use `currentBuild`, `unstable` and `error`"),
    ("pullRequest", "use `env.CHANGE_ID` and its like, and call the forge with `sh` and curl"),
];

/// The annotations that would add to the code, or change it.
const ANNOTATIONS: Advice = &[
    ("Grab Grapes", "run the library's work as a program with `sh`, since JVM libraries cannot be fetched"),
    (
        "Bindable Category IndexedProperty Mixin Newify Vetoable",
        "write out the constructor or the methods that it would add",
    ),
    ("Log Log4j Slf4j", "use `echo`"),
];

fn look_up(advice: Advice, name: &str) -> Option<&'static str> {
    advice.iter().find(|(names, _)| names.split(' ').any(|known| known == name)).map(|(_, instead)| *instead)
}

pub fn for_step(name: &str) -> Option<&'static str> {
    look_up(STEPS, name)
}

pub fn for_class(name: &str) -> Option<&'static str> {
    look_up(CLASSES, name)
}

pub fn for_annotation(name: &str) -> Option<&'static str> {
    look_up(ANNOTATIONS, name)
}

pub fn for_member(name: &str) -> Option<&'static str> {
    look_up(MEMBERS, name)
}

pub fn for_build_property(name: &str) -> Option<&'static str> {
    look_up(BUILD_PROPERTIES, name)
}

pub fn for_global(name: &str) -> Option<&'static str> {
    look_up(GLOBALS, name)
}

pub fn or_jenkins(instead: &str) -> String {
    format!("{instead}; or use an instance with `engine: Jenkins`")
}

/// For a method of `docker` or of an image that needs a daemon.
pub fn for_docker_method(name: &str) -> Option<&'static str> {
    look_up(&[("withServer", NAME_THE_SERVER)], name)
}

/// The words in a string that show it to need a Docker daemon, each with its advice.
pub fn docker_usages(text: &str) -> impl Iterator<Item = (&'static str, &'static str)> {
    const RUN: &str =
        "run the commands in `docker.image(...).inside { }`, or a server as a container of the pod";
    const USAGES: Advice = &[
        (
            "docker.sock",
            "remove the mount, and build images on an Executor that has Buildah or a remote builder",
        ),
        ("docker run", RUN),
        ("docker container run", RUN),
        ("docker exec", "run the commands in `container(...) { }`"),
        ("docker compose", USE_A_SIDECAR),
        ("docker-compose up", USE_A_SIDECAR),
    ];
    USAGES.iter().copied().filter(move |(usage, _)| text.contains(usage))
}
