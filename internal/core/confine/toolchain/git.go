package toolchain

import (
	"path/filepath"
	"slices"
	"strings"

	"tyba-sidecar/internal/core/confine/sandbox"
	"tyba-sidecar/internal/core/vcs/git"
)

// gitPaths lists the settings that name a file or folder which git reads.
var gitPaths = []string{
	"core.excludesfile", "core.attributesfile", "core.hookspath", "commit.template", "init.templatedir",
	"gpg.ssh.allowedsignersfile", "gpg.ssh.revocationfile", "blame.ignorerevsfile", "mailmap.file", "diff.orderfile",
}

// Git gives a sandbox the user's global git configuration as one private file,
// and the files that it names. The repository's own configuration names none.
func Git(home string, entries []git.Entry, tokens bool) sandbox.Grant {
	v := newView(home)
	var config strings.Builder
	if !tokens {
		config.WriteString("[credential]\n\thelper =\n") // This clears the system's helper, which on macOS asks the Keychain.
	}
	for _, entry := range entries {
		section, rest, _ := strings.Cut(entry.Key, ".")
		name := rest[strings.LastIndexByte(rest, '.')+1:]
		included := section == "include" || section == "includeif"
		helper := section == "credential" && name == "helper"
		if entry.Scope != "global" || included || helper || entry.Secret() && !tokens {
			continue
		}
		if slices.Contains(gitPaths, entry.Key) || name == "sslcainfo" || name == "sslcapath" {
			v.showNamed(entry.Value)
		}
		config.WriteString(entry.String())
	}
	for _, name := range []string{"ignore", "attributes"} {
		v.mounts = append(v.mounts, sandbox.Mount{Path: filepath.Join(home, ".config/git", name), Source: git.UserFile(name)})
	}
	file := sandbox.File{Path: filepath.Join(home, ".gitconfig"), Content: []byte(config.String())}
	return v.grant([]sandbox.File{file}, tokens)
}
