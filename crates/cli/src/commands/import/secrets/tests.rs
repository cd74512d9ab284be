use serde_json::json;

use super::*;

#[test]
fn a_secret_leaves_a_script_that_still_parses() {
    for script in [
        "def dbPassword = 'hunter2 and more'",
        "env.API_KEY = \"hunter2\"",
        "login(user: 'a', password: 'hunter2')",
        "properties([parameters([password(name: 'A', defaultValue: '''hunter2''')])])",
        "build job: 'a', parameters: [[$class: 'StringParameterValue', name: 'TOKEN', value: 'hunter2']]",
        "withEnv(['NPM_TOKEN=hunter2']) {}",
        "sh 'export DB_PASS=\\'hunter2\\''",
        "sh 'mvn -Dsonar.login=hunter2 --password hunter2'",
        "sh 'docker login -u a -p hunter2 registry.example'",
        "sh \"curl -u a:hunter2 ${url}\"",
        "sh 'curl -H \"Authorization: Bearer hunter2\" -H \"X-Api-Key: hunter2\"'",
        "sh 'curl -d \\'{\"secret\": \"hunter2\"}\\''",
        "sh 'URL=https://ci.example/build?token=hunter2&a=b'",
        "git 'https://a:hunter2@x@git.example/a'",
        "git 'https://hunter2@git.example/a'",
        "git \"https://${user}:hunter2@git.example/a\"",
        "podTemplate(yaml: '''env:\n- name: DB_PASSWORD\n  value: hunter2\n''') {}",
        "writeFile file: 'a', text: '''\npassword: hunter2\n'''",
        "echo '{AQAAABAAAAAQhunter2+/=}' // was password=hunter2",
        "echo '''-----BEGIN PRIVATE KEY-----\nhunter2\n-----END PRIVATE KEY-----'''",
        "sh '''curl -X POST \\\\\n  -u a:hunter2 \\\\\n  b'''",
        "sh '''docker login \\\n -u a \\\n -p hunter2 b'''",
        "sh 'curl -sua:hunter2 b; curl --user=a:hunter2 b; curl -u \"a:b;hunter2\" c'",
        "sh 'mysql -u a -phunter2 b; sshpass -phunter2 ssh a; keytool -storepass hunter2'",
        "sh 'echo hunter2 | docker login --password-stdin a'",
        "sh 'aws configure set aws_secret_access_key hunter2; A=${TOKEN:-hunter2}'",
        "sh 'curl -H \"Authorization: ApiKey hunter2\" -H \"Authorization: hunter2hunter2\"'",
        "sh 'curl -d \"{\\\\\"password\\\\\":\\\\\"hunter2\\\\\"}\"'",
        "def password = '''hunter2'''; def token = \"\"\"hunter2\"\"\"",
        "env['API_TOKEN'] = 'hunter2'; def password = params.A ?: 'hunter2'",
        "def password =\n  'hunter2'",
        "writeFile file: 'a', text: '''<password>hunter2</password>\ntoken: hunter2 # live\n'''",
        "git 'https://a:hunter2#/b@git.example/a'",
        "def password = '$hunter2'; env.DB_PASS = '$2a$10$hunter2'; sh 'TOKEN=$hunter2! make'",
        "def tokens = ['hunter2', ['hunter2']]; passwords = [prod: 'hunter2']; use(apiKeys: ['hunter2'])",
        "sh(['deploy', '--token', 'hunter2', '-v'].join(' '))",
        "def signIn(user, password) {}; signIn('a', 'hunter2'); client.setPassword('hunter2')",
        "new UsernamePasswordCredentials('a', 'hunter2'); Sql.newInstance(url, 'a', 'hunter2', 'b')",
        "Secret.fromString('hunter2'); registry.login('a', 'hunter2'); 'a:hunter2'.bytes.encodeBase64()",
        "deploy('eu', 'hunter2Qx7Lm3Zp9Tb4Kc8Vd')",
        "sh 'redis-cli -h a -a hunter2; ldapsearch -x -w hunter2; zip -P hunter2 a; vault login hunter2'",
        "sh 'htpasswd -bc file a hunter2; echo a:hunter2 | chpasswd'",
    ] {
        let cleaned = remove_from_script(script);
        assert!(!cleaned.contains("hunter2") && bailey_syntax::parse("a", &cleaned).is_ok(), "{cleaned}");
    }
    let token = format!("ghp_{}", "a1".repeat(18));
    assert_eq!(remove_from(&format!("use {token}.")), "use REMOVED.");
    assert_eq!(remove_from("ssh://git:hunter2@git.example/a"), "ssh://git@git.example/a");
}

#[test]
fn what_only_points_to_a_secret_stays() {
    for script in [
        "withCredentials([usernamePassword(credentialsId: 'a', passwordVariable: 'PASS')]) {}",
        "def token=next(); password = params.PASSWORD; secret=other",
        "TOKEN = credentials('token')",
        "echo 'token=' + token + '&a'; echo \"password: \" + password + \" ok\"",
        "def list = ['token=', 'b']; def a = ok ? token : 'none'",
        "sh 'curl -u $USER:$PASS --token \"$TOKEN\" https://a:${PASS}@b.example | docker login --password-stdin a'",
        "sh \"TOKEN=\\$(cat a) PASSWORD='${password}' make\"",
        "booleanParam(name: 'RESET_PASSWORD', defaultValue: false); password(name: 'A', defaultValue: '')",
        "git 'ssh://git@git.example/a'; sh 'skopeo inspect docker://alpine@sha256:ab; docker run -u 0:0 a'",
        "sh 'az login --identity && mkdir -p out; sshpass -e ssh -p 22 a; mysql -p db'",
        "sh 'echo \"token: \" $TOKEN \"b\"; echo $PASS | docker login --password-stdin a'",
        "sh 'pw=$(cat a); TOKEN=$pw PASSWORD=$1 make'; podTemplate(imagePullSecrets: ['registry']) {}",
        "getToken('github'); sh(['a', '--token', token, 'b'].join(' ')); def tokens = text.split(',')",
        "checkout('0a1b2c3d4e5f60718293a4b5c6d7e8f901234567'); run('IntegrationTestsOnJava17And21')",
        "sh 'curl https://my-url:8443/@scope/a -u \"a:$PASS\"; A=${TOKEN:-$OTHER}'",
    ] {
        assert_eq!(remove_from_script(script), script);
    }
}

#[test]
fn a_variable_is_judged_by_its_name_and_its_value() {
    let random = "0a1b2c3d".repeat(4);
    for (name, value) in [
        ("DB_PASS", "a"),
        ("DB_PASS", "$a"),
        ("awsSecretAccessKey", "a"),
        ("A", &random),
        ("PROXY", "http://a:b@c"),
    ] {
        assert!(is_secret(name, value), "{name}");
    }
    for (name, value) in
        [("PROJECT_KEY", "a"), ("TOKEN_URL", "https://a"), ("BYPASS", "a"), ("USE_TOKEN", "true")]
    {
        assert!(!is_secret(name, value), "{name}");
    }
}

#[test]
fn settings_of_any_shape_are_cleaned() {
    let tree = |secret: Value| {
        json!({"env": [{"name": "TOKEN", "value": secret}, {"name": "A", "value": "b"}], "args": ["--password", secret, "-v"],
            "tokens": [secret], "mail": {"password": secret, "apiKey": "${key}", "secretName": "mail"}})
    };
    let mut settings = tree(json!(123456));
    assert!(remove_from_tree("", &mut settings));
    assert_eq!(settings, tree(json!(REMOVED)));
    assert!(!remove_from_tree("", &mut settings));
    assert!(remove_from_tree("", &mut json!({"password": "$ecret"})));
}

#[test]
fn the_choices_of_a_secret_parameter_go() {
    let parameters = json!([{"name": "API_TOKEN", "type": "Choice", "choices": ["hunter2"]}]);
    let mut spec: PipelineSpec = serde_json::from_value(json!({"parameters": parameters})).unwrap();
    assert_eq!(remove_from_spec(&mut spec), ["parameter API_TOKEN"]);
    assert_eq!(spec.parameters[0].choices, [REMOVED]);
}
