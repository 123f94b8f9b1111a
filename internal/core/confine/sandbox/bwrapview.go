package sandbox

import "tyba-sidecar/internal/core/data/store"

// linuxSystem is what of the machine every command can read. A read-only mount
// does not stop a connection to a socket, so /run and /var appear only in part.
var linuxSystem = []string{
	"/usr", "/etc", "/opt", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/sys",
	"/nix/store", "/nix/var/nix/profiles", "/run/current-system", "/gnu/store", "/snap", "/home/linuxbrew/.linuxbrew",
	"/var/lib/dpkg", "/var/lib/rpm", "/var/lib/pacman", "/var/lib/gems", "/var/lib/ca-certificates",
	// Looking up hosts and users. The first is often a link into /run.
	"/etc/resolv.conf", "/run/nscd", "/var/lib/sss/mc", "/var/lib/sss/pipes/nss",
	// Local databases.
	"/var/run/postgresql", "/var/run/mysqld", "/var/lib/mysql/mysql.sock", "/var/run/redis", "/var/run/valkey",
}

// sshIncludes is a variable so that tests can choose their own.
var sshIncludes = "/etc/ssh/ssh_config.d"

func (p *Policy) bwrapView() *view {
	system := append(readable(linuxSystem...), rule{path: "/run", access: hidden}, rule{path: "/tmp", access: scratch})
	if l := p.layout; l.PrivateGit != "" {
		system = append(system, rule{l.AdminDir, l.PrivateGit, write})
	}
	// In a user namespace root's files belong to nobody, and ssh stops at one
	// that it includes with "Bad owner or permissions".
	if names, _ := store.Names(sshIncludes); len(names) > 0 {
		system = append(system, rule{path: sshIncludes, access: scratch})
	}
	v := p.newView(system)
	// bwrap follows links while it makes a mount point, so /tmp outlasts the
	// launch only if nothing has to be mounted in it.
	if tmp := v.machine.follow("/tmp").end; covering(v.rules, tmp).access == scratch && !v.crowded(tmp) {
		v.add(rule{tmp, p.tmp(), write})
	}
	if !v.crowded("/var/tmp") && covering(v.rules, "/var/tmp").access == hidden {
		v.links["/var/tmp"] = "/tmp"
	}
	return v
}
