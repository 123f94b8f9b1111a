package overview

import (
	"maps"
	"path"
	"slices"

	"tyba-sidecar/internal/core/vcs/git"
)

// footprint holds the paths that one side of a merge touches, and for each whether it still
// exists. Sides whose footprints do not meet cannot conflict, so git need not merge them.
type footprint map[string]bool

func footprintOf(changes []git.File) footprint {
	paths := make(footprint, len(changes))
	for _, change := range changes {
		paths[change.Path] = change.Mode != git.ModeAbsent
	}
	return paths
}

// mayRename reports whether git could take a path that is gone for one that was moved.
func (f footprint) mayRename() bool {
	exist := slices.Collect(maps.Values(f))
	return slices.Contains(exist, true) && slices.Contains(exist, false)
}

// claims lists the paths at or beneath which another side's change may conflict. Those are the
// paths themselves, since a file keeps a folder from taking its name, and the folders that may have been moved.
func (f footprint) claims() []string {
	claimed := slices.Collect(maps.Keys(f))
	if !f.mayRename() {
		return claimed
	}
	remains := map[string]bool{}
	for name, exists := range f {
		for folder := path.Dir(name); folder != "."; folder = path.Dir(folder) {
			remains[folder] = remains[folder] || exists
		}
	}
	for folder, inUse := range remains {
		if !inUse {
			claimed = append(claimed, folder)
		}
	}
	return claimed
}

// meetings finds the pairs of footprints that meet, the lower index first, and the paths at which
// they do. Its time grows with the paths and with those pairs, and not with all pairs.
func meetings(sides []footprint) map[[2]int][]string {
	claimants := map[string][]int{}
	for i, side := range sides {
		for _, name := range side.claims() {
			claimants[name] = append(claimants[name], i)
		}
	}
	met := map[[2]int][]string{}
	for i, side := range sides {
		for name := range side {
			for claimed := name; claimed != "."; claimed = path.Dir(claimed) {
				for _, other := range claimants[claimed] {
					if pair := [2]int{min(i, other), max(i, other)}; other != i {
						met[pair] = append(met[pair], name, claimed)
					}
				}
			}
		}
	}
	return met
}
