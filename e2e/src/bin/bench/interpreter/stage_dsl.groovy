// Configures 200 components through closures with delegates, and asks a hierarchy of classes for their commands.

abstract class Task implements Serializable {
    String name
    Map variables = [:]
    List<String> flags = []

    void variable(String key, Object value) { variables[key] = value }
    void flag(String... more) { flags.addAll(more.toList()) }
    abstract String program()
    String command() { (variables.collect { key, value -> "${key}=${value}" } + program() + flags).join(' ') }
}

class Maven extends Task {
    List<String> goals = ['verify']
    String program() { "mvn -pl ${name} ${goals.join(' ')}" }
}

class Image extends Task {
    String tag = 'latest'
    String program() { "docker build -t shop/${name}:${tag}" }
}

class Helm extends Task {
    String namespace
    String program() { "helm upgrade --install ${name} charts/${name}" }
    String command() { super.command() + " --namespace ${namespace ?: 'default'}" }
}

class Component implements Serializable {
    String name
    List<Task> tasks = []

    void maven(Closure body) { add(new Maven(name: name), body) }
    void image(Closure body) { add(new Image(name: name), body) }
    void helm(Closure body) { add(new Helm(name: name), body) }

    void add(Task task, Closure body) {
        body.delegate = task
        body.resolveStrategy = Closure.DELEGATE_FIRST
        body()
        tasks << task
    }
}

def components = (1..200).collect { i ->
    def component = new Component(name: "service-${i}")
    component.with {
        maven { goals = ['clean', i % 5 ? 'verify' : 'deploy']; flag '-B', '-ntp'; variable 'JDK', i % 2 ? 17 : 21 }
        image { tag = "1.${i % 7}.${i}"; flag '--pull', '.'; variable 'DOCKER_BUILDKIT', 1 }
        ['dev', 'staging', 'prod'].each { target ->
            helm { namespace = target; flag '--atomic', '--set', "replicas=${target == 'prod' ? 3 : 1}" }
        }
    }
    component
}

def commands = components.collectMany { it.tasks*.command() }
println "${commands.size()} commands, hash ${commands.join('\n').hashCode()}"
