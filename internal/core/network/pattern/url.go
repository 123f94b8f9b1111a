package pattern

import (
	"regexp"
	"strings"
	"sync"
)

// usualPorts are those that a URL means when it gives none. The web's are not listed, since a Pattern implies them.
var usualPorts = map[string]int{
	"postgres": 5432, "postgresql": 5432, "mysql": 3306, "mysql2": 3306, "mariadb": 3306, "sqlserver": 1433, "mssql": 1433,
	"redis": 6379, "rediss": 6379, "valkey": 6379, "mongodb": 27017, "amqp": 5672, "amqps": 5671, "nats": 4222,
	"mqtt": 1883, "mqtts": 8883, "bolt": 7687, "neo4j": 7687, "smtp": 587, "smtps": 465, "ldap": 389, "ldaps": 636,
	"ssh": 22, "sftp": 22, "git": 9418,
}

var webSchemes = map[string]bool{"http": true, "https": true, "ws": true, "wss": true, "libsql": true}

var urls = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`([A-Za-z][A-Za-z0-9+]*)://(?:[^\s/"']*@)?([\w.:,\[\]-]+)`)
})

// InText returns the servers of all the URLs in a text. It takes the forms that
// drivers do, such as postgresql+asyncpg://, and several hosts with commas between.
func InText(text string) (found []Pattern) {
	// A comma may also end one URL before the next.
	text = strings.NewReplacer(",http", " http", "|http", " http").Replace(text)
	for _, match := range urls().FindAllStringSubmatch(text, -1) {
		for authority := range strings.SplitSeq(match[2], ",") {
			if p, err := Parse(strings.TrimSuffix(authority, ":")); err == nil && authority != "direct" && authority != "off" {
				found = append(found, withScheme(p, strings.ToLower(match[1]))...)
			}
		}
	}
	return found
}

func withScheme(p Pattern, scheme string) []Pattern {
	if scheme == "mongodb+srv" {
		// DNS names the servers, and drivers accept only those in the same domain.
		if _, domain, _ := strings.Cut(p.Host, "."); strings.Contains(domain, ".") {
			return []Pattern{{Host: domain, Wildcard: true, Port: usualPorts["mongodb"]}}
		}
		return nil
	}
	known := p.Port != 0
	for part := range strings.SplitSeq(scheme, "+") {
		if p.Port == 0 {
			p.Port = usualPorts[part]
		}
		known = known || p.Port != 0 || webSchemes[part]
	}
	if !known {
		return nil // As in s3://bucket, what follows the scheme may be no host at all.
	}
	return []Pattern{p}
}

// Must reads patterns that the product itself lists.
func Must(texts ...string) (patterns []Pattern) {
	for _, text := range texts {
		p, err := Parse(text)
		if err != nil {
			panic(err)
		}
		patterns = append(patterns, p)
	}
	return patterns
}
