node {
  for (int s = 0; s < 1; s++) {
    sh """set +x; awk 'BEGIN { print "<testsuite name=\\"s${s}\\">"; for (i = 0; i < 1000000; i++) printf "<testcase classname=\\"com.example.s${s}.C%d\\" name=\\"test%d\\" time=\\"0.01\\"/>\\n", i/50, i; print "</testsuite>" }' > r.xml"""
    echo "${junit('r.xml').totalCount}"
  }
}
