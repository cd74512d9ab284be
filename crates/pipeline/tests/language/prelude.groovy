// What the cases of grammar.txt may use. Both interpreters run it.

import groovy.json.JsonOutput
import groovy.json.JsonSlurperClassic

class Point {
    int x
    String label = 'p'
    Point(x) { this.x = x }
    boolean equals(Object other) { other instanceof Point && other.x == x }
    int hashCode() { x }
    String toString() { 'Point' + x }
    def plus(Point other) { new Point(x + other.x) }
    boolean asBoolean() { x != 0 }
}

class Version implements Comparable {
    def number
    int compareTo(other) { number <=> other.number }
    String toString() { 'v' + number }
}

class Bean {
    static int made
    String text
    int count
    long big
    double ratio
    boolean flag
    Boolean maybe
    List items
    Set names
    String[] parts
    final String fixed = 'f'
    private String hidden = 'h'
    String getHidden() { hidden + '!' }
    void setHidden(value) { hidden = '' + value + value }
    def store(value) { count = value; this.text = value; [count, text] }
}

class Base {
    def trace = ['base']
    Base() { trace << describe() }
    def describe() { 'a base' }
    def pick(Object value) { 'object' }
    def pick(String value) { 'string' }
}

class Derived extends Base {
    def own = 'set'
    def describe() { 'derived ' + own + ', ' + super.describe() }
    def pick(Number value) { 'number' }
}

enum Level { LOW, MID, HIGH }

def overloaded(int value) { 'int' }
def overloaded(long value) { 'long' }
def overloaded(Number value) { 'number' }
def overloaded(String value) { 'string' }
def overloaded(List value) { 'list' }
def overloaded(Collection value) { 'collection' }
def overloaded(Map value) { 'map' }
def overloaded(Object value) { 'object' }
def takesText(String value) { value }
def takesLong(long value) { value }
def takesDouble(double value) { value }
def takesFlag(boolean value) { value }
def takesMap(Map value) { value }
def takesRest(first, String... rest) { [first, rest] }
def withDefaults(a, b = 'b', c = [a]) { [a, b, c] }
@NonCPS int givesInt(value) { value }
@NonCPS String givesText(value) { value }

/** A value with the classes of all its parts. */
def describe(value) {
    if (!(value instanceof Object)) return 'null'
    if (value instanceof CharSequence) return "'" + value.toString() + "'"
    if (value instanceof Closure) return 'a closure'
    if (value instanceof java.util.regex.Matcher) return 'a matcher'
    if (value instanceof Calendar) return describe(value.time)
    if (value.getClass().simpleName == '') return describe(value.toString()) // A `Writable`, which stands for text.
    if (value instanceof Map.Entry) return describe(value.key) + '=' + describe(value.value)
    def kind = value instanceof Map ? 'map' : value instanceof Set ? 'set' : value instanceof Collection ? 'list' :
        value instanceof Iterator ? 'iterator' : value.getClass().simpleName
    if (kind.endsWith('[]')) kind = 'array'
    if (kind.toLowerCase() != kind) return kind + ' ' + value.toString()
    def parts = []
    for (part in value) parts << describe(part)
    kind + '(' + parts.join(', ') + ')'
}

def show(code) {
    try {
        return describe(code()).replace('\n', '\\n').replace('\r', '\\r')
    } catch (Throwable thrown) {
        // Java has a class for each way in which a format can be wrong, and Jenkins's `assert` is not Groovy's.
        def name = thrown.getClass().simpleName
        return 'throws ' + (name =~ /^(?!Number).*Format/ ? 'IllegalArgumentException' : name - 'Power')
    }
}
