// Runs at each start, after JCasC and before Jenkins serves a request.
import hudson.model.User
import hudson.security.AuthorizationStrategy
import jenkins.model.Jenkins
import jenkins.security.ApiTokenProperty

// Jenkins only logs a script that throws, and would then start all the same.
try {
    def server = Jenkins.get()
    if (!server.pluginManager.getPlugin('configuration-as-code')?.active) {
        throw new IllegalStateException('the plugin configuration-as-code did not load')
    }
    if (server.authorizationStrategy instanceof AuthorizationStrategy.Unsecured) {
        throw new IllegalStateException('Jenkins would be open to all')
    }

    def user = User.getById('@USER@', true)
    def tokens = user.getProperty(ApiTokenProperty)
    tokens.revokeAllTokens()
    tokens.addFixedNewToken('bailey', new File('@TOKEN_FILE@').text.trim())
    user.save()
} catch (Throwable failure) {
    System.err.println("Bailey stops Jenkins: ${failure}")
    Runtime.runtime.halt(1)
}
