//! The tools whose warnings can be read, with the symbols, ids and default patterns that Jenkins has for them.

use super::Format::{self, Checkstyle, Output, Pmd, Sarif, SpotBugs};
use super::Program;

pub struct Tool {
    pub symbol: &'static str,
    pub id: &'static str,
    pub name: &'static str,
    pub format: Format,
    /// Where its report is, unless the Jenkinsfile says. Most have no such place.
    pub pattern: Option<&'static str>,
}

const fn tool(symbol: &'static str, id: &'static str, name: &'static str, format: Format) -> Tool {
    Tool { symbol, id, name, format, pattern: None }
}

impl Tool {
    const fn at(self, pattern: &'static str) -> Self {
        Self { pattern: Some(pattern), ..self }
    }
}

pub const TOOLS: &[Tool] = &[
    tool("sarif", "sarif", "SARIF", Sarif),
    tool("checkStyle", "checkstyle", "CheckStyle", Checkstyle).at("**/checkstyle-result.xml"),
    tool("detekt", "detekt", "Detekt", Checkstyle),
    tool("esLint", "eslint", "ESLint", Checkstyle),
    tool("ibLinter", "iblinter", "IbLinter", Checkstyle),
    tool("ktLint", "ktlint", "KtLint", Checkstyle),
    tool("phpCodeSniffer", "php-code-sniffer", "PHP_CodeSniffer", Checkstyle),
    tool("phpStan", "phpstan", "PHPStan", Checkstyle),
    tool("styleLint", "stylelint", "Stylelint", Checkstyle),
    tool("swiftLint", "swiftlint", "SwiftLint", Checkstyle),
    tool("tsLint", "tslint", "TSLint", Checkstyle),
    tool("pmdParser", "pmd", "PMD", Pmd).at("**/pmd.xml"),
    tool("infer", "infer", "Infer", Pmd),
    tool("spotBugs", "spotbugs", "SpotBugs", SpotBugs { by_rank: false }).at("**/spotbugsXml.xml"),
    tool("findBugs", "findbugs", "FindBugs", SpotBugs { by_rank: false }).at("**/findbugsXml.xml"),
    tool("gcc", "gcc", "GCC", Output(Program::Gcc)),
    tool("gcc4", "gcc", "GCC", Output(Program::Gcc)),
    tool("clang", "clang", "Clang", Output(Program::Clang)),
    tool("clangTidy", "clang-tidy", "Clang-Tidy", Output(Program::ClangTidy)),
    tool("java", "java", "Java Compiler", Output(Program::Javac)),
    tool("kotlin", "kotlin", "Kotlin", Output(Program::Kotlin)),
    tool("mavenConsole", "maven-warnings", "Maven", Output(Program::Maven)),
    tool("goVet", "go-vet", "Go Vet", Output(Program::GoVet)),
    tool("flake8", "flake8", "Flake8", Output(Program::Flake8)),
    tool("pyLint", "pylint", "Pylint", Output(Program::Pylint)),
];
