// Gives the text of src/builtins/signatures.txt: the methods that Groovy has on the types that are built in here.

def types = [
    String, Character, Boolean, Byte, Short, Integer, Long, BigInteger, BigDecimal, Float, Double,
    ArrayList, LinkedList, LinkedHashSet, TreeSet, IntRange, LinkedHashMap, TreeMap, Closure,
    String[], boolean[], byte[], char[], short[], int[], long[], float[], double[],
    StringBuilder, StringBuffer, java.util.regex.Pattern, java.util.regex.Matcher, Date,
]
// These stand for the interface that they implement, since a view or a frozen copy has their methods too.
def standIns = [(AbstractCollection): Collection, (AbstractList): List, (AbstractSet): Set, (AbstractMap): Map, (IntRange): Range]

def found = [] as Set
for (type in types) {
    def ancestors = org.codehaus.groovy.reflection.ReflectionCache.getCachedClass(type).hierarchy*.theClass
    def interfaces = org.codehaus.groovy.reflection.ReflectionCache.getCachedClass(type).interfaces*.theClass
    def own = (ancestors + interfaces).collectMany { holder -> holder.methods.findAll { !it.name.contains('$') }.collect { [holder, it.name, it.parameterTypes as List, java.lang.reflect.Modifier.isStatic(it.modifiers)] } }
    def added = GroovySystem.metaClassRegistry.getMetaClass(type).metaMethods.collect { [it.declaringClass.theClass, it.name, it.nativeParameterTypes as List, it.static] }
    found.addAll((own + added).collect { [standIns.getOrDefault(it[0], it[0])] + it.tail() })
}

def known = types + [Object, Object[], Number, Comparable, CharSequence, Iterable, Collection, List, Set, SortedSet, Map, SortedMap, Range, HashSet, HashMap]
def lines = new TreeMap().withDefault { new TreeSet() }
found.findAll { it[0] in known }.groupBy { it.tail() }.each { method, rows ->
    def holders = rows*.head()
    // A method is listed once, for the most general type that has it.
    for (holder in holders.findAll { one -> !holders.any { it != one && it.isAssignableFrom(one) } }) {
        lines[holder.simpleName + ' ' + method[0]] << (method[2] ? 'static(' : '(') + method[1]*.simpleName.join(',') + ')'
    }
}
lines.collect { name, overloads -> name + ' ' + overloads.join(' ') + '\n' }.join()
