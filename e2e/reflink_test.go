//go:build reflinks

package e2e

import (
	"strconv"
	"strings"
	"testing"

	"tyba-sidecar/internal/testenv"
)

// The script runs in a mount namespace of its own, and prints the MiB in use before and after four worktrees.
const onLoopDevice = `truncate -s 4G ../image; mkfs.$1 -q ../image >/dev/null; mkdir ../disk; mount -o loop ../image ../disk
cd ../disk; export XDG_DATA_HOME=$PWD/data; git init -q repo; cd repo
used() { sync -f .; df -m --output=used . | tail -1; }
head -c 20000000 /dev/urandom > large; git add large; git commit -qm first
used
for name in a b; do tyba-sidecar new $name --no-agent >/dev/null; done
tyba-sidecar warm | grep -q 'ready: 2'
used
a=$(tyba-sidecar path a) b=$(tyba-sidecar path b)
printf edit | dd of="$a/large" conv=notrunc 2>/dev/null
test "$(git -C "$a" status --porcelain)" = " M large"
git show HEAD:large | cmp - large; cmp large "$b/large"`

// It needs root, loop devices, btrfs-progs and xfsprogs.
func TestWorktreesShareBlocksButNotEdits(t *testing.T) {
	for _, system := range []string{"btrfs", "xfs"} {
		t.Run(system, func(t *testing.T) {
			used := strings.Fields(testenv.NewUser(t).Sh(`unshare -m sh -ec "$1" sh "$2"`, onLoopDevice, system))
			before, _ := strconv.Atoi(used[0])
			if after, err := strconv.Atoi(used[1]); err != nil || after-before > 10 {
				t.Errorf("two sessions and two spares of 20 MB took the disk from %s to %s MiB", used[0], used[1])
			}
		})
	}
}
