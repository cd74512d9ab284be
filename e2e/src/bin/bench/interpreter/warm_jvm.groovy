// Compiles the script that is its argument once, and runs it until the JIT has settled.
// It prints the median milliseconds of a run, and then what a run prints.

import java.lang.management.ManagementFactory

Class compiled = new GroovyClassLoader().parseClass(new File(args[0]))
String printed

def runFor = { int seconds ->
    def times = []
    long end = System.nanoTime() + seconds * 1000000000L
    while (System.nanoTime() < end) {
        def out = new StringWriter()
        Script script = compiled.newInstance()
        script.binding = new Binding(out: new PrintWriter(out))
        long began = System.nanoTime()
        script.run()
        times << (System.nanoTime() - began) / 1e6d
        assert printed == null || printed == out.toString()
        printed = out.toString()
    }
    times
}

// Settled is a second of which the JIT worked for less than 2%. A lull in the times can come long before that.
def jit = ManagementFactory.compilationMXBean
runFor(3)
for (int second = 0; second < 60; second++) {
    long before = jit.totalCompilationTime
    runFor(1)
    if (jit.totalCompilationTime - before < 20) {
        break
    }
}

def times = runFor(2).sort()
println times[times.size().intdiv(2)]
print printed
