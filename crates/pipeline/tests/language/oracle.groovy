// Runs each script of the JSON list in the file args[0], and writes what each gave to the file args[1].

import groovy.json.JsonOutput
import groovy.json.JsonSlurperClassic
import org.codehaus.groovy.control.CompilerConfiguration

// Marks the code that Jenkins runs as plain Groovy.
@interface NonCPS {}

assert GroovySystem.version.startsWith('2.4.'), 'Jenkins runs Groovy 2.4'

def answers = new JsonSlurperClassic().parseText(new File(args[0]).getText('UTF-8')).collect { script ->
    // Jenkins rewrites a script into calls on objects, so it has none of the compiler's shortcuts for primitives.
    def settings = new CompilerConfiguration(optimizationOptions: [int: false])
    def compiled = new GroovyShell(NonCPS.classLoader, settings).parse(script)
    try {
        // Going through bytes turns half of a character into a `?`.
        new String("${compiled.run()}".getBytes('UTF-8'), 'UTF-8')
    } catch (Throwable thrown) {
        'throws ' + thrown.getClass().simpleName
    }
}
new File(args[1]).text = JsonOutput.toJson(answers)
