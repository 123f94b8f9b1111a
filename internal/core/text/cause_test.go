package text_test

import (
	"strings"
	"testing"

	"tyba-sidecar/internal/core/text"
)

func TestTheCauseOfAFailureIsOneLineOfItsOutput(t *testing.T) {
	for _, c := range []struct{ name, output, want string }{
		{"nothing", "\n \n", ""},
		{"a script's last words", "connecting\nno database\n", "no database"},
		{"an error that the script got over", "error: retrying\n" + strings.Repeat("copied\n", 10) + "no database\n", "no database"},
		{"Markdown", "error: could not compile `shop`\n", `error: could not compile "shop"`},
		{"a long line", strings.Repeat("é", 300), strings.Repeat("é", 199) + "…"},
		{"npm", `npm warn deprecated glob@10.5.0: Old versions of glob are not supported
npm error code E404
npm error 404 Not Found - GET https://registry.test/a.tgz
npm error 404
npm error 404 Note that you can also install from a
npm error 404 tarball, folder, http url, or git url.
npm notice New minor version of npm available!
npm error A complete log of this run can be found in: /home/u/.npm/_logs/debug-0.log
`, "npm error 404 Not Found - GET https://registry.test/a.tgz"},
		{"vitest", `     86|     );

 Test Files  1 failed | 3 passed (4)
      Tests  6 failed | 63734 passed (63740)
   Start at  12:25:49

❌ "vitest run ." exited with 1
`, "Test Files 1 failed | 3 passed (4)"},
		{"python", `Traceback (most recent call last):
  File "seed.py", line 1, in <module>
    import yaml
ModuleNotFoundError: No module named 'yaml'
`, "ModuleNotFoundError: No module named 'yaml'"},
		{"make", `a.c:1:10: fatal error: zlib.h: No such file or directory
    1 | #include <zlib.h>
compilation terminated.
make: *** [Makefile:2: all] Error 1
`, "a.c:1:10: fatal error: zlib.h: No such file or directory"},
		{"a refused host", "curl: (56) Recv failure\n" +
			"tyba-sidecar: the network refused a.test:80: nobody answered; `tyba-sidecar network allow a.test` lets it\n" +
			"tyba-sidecar: the network refused 2 more\n", "the network refused a.test:80: nobody answered"},
	} {
		if got := text.Cause(c.output); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
