package consent

import (
	"bytes"
	"errors"
	"maps"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"tyba-sidecar/internal/core/api"
	"tyba-sidecar/internal/testenv"
)

func TestMain(m *testing.M) {
	testenv.Seed()
	m.Run()
}

func TestShell(t *testing.T) {
	for first, want := range map[string]string{
		"echo":                           "sh",
		"#!":                             "sh",
		"#! /bin/sh -":                   "sh",
		"#!./tools/bash -e":              "bash -e",
		"#!/usr/bin/env zsh":             "zsh",
		"#!/usr/bin/env -S bash -e -u":   "bash -e -u",
		"#!/bin/bash\recho":              "",
		"#!/usr/bin/env":                 "",
		"#!/usr/bin/env python3":         "",
		"#!/usr/bin/env BASH_ENV=x bash": "",
	} {
		if got, err := Shell([]byte(first + "\ntrue\n")); strings.Join(got, " ") != want || (err == nil) != (want != "") {
			t.Errorf("%s: got %q, %v; want %q", first, got, err, want)
		}
	}
}

// The model is the set of versions that were approved and not revoked since.
func TestAnApprovalIsForOneFileAndOneDigest(t *testing.T) {
	var versions []File
	for _, path := range Paths {
		for _, content := range []string{"", "true\n", "true\r\n"} {
			versions = append(versions, newFile(path, []byte(content), nil))
		}
	}
	testenv.Check(t, 10, func(rt *rapid.T) {
		approvals, fullAccess := Approvals{Dir: t.TempDir()}, map[int]bool{}
		for _, i := range rapid.SliceOfN(rapid.IntRange(0, len(versions)-1), 4, 12).Draw(rt, "versions") {
			var err error
			if full := rapid.Bool().Draw(rt, "full"); rapid.Bool().Draw(rt, "approve") {
				err, fullAccess[i] = approvals.Approve(versions[i], full), full && versions[i].Path != api.ConfigPath
			} else {
				_, err = approvals.Revoke(versions[i].SHA256)
				maps.DeleteFunc(fullAccess, func(j int, _ bool) bool { return versions[j].SHA256 == versions[i].SHA256 })
			}
			for j, file := range versions {
				got, ok := approvals.Lookup(file.Path, file.SHA256)
				if full, want := fullAccess[j]; err != nil || ok != want || got.FullAccess() != full || ok && !bytes.Equal(got.Bytes(), Normalise(file.Content)) {
					rt.Fatalf("%s %q: got %+v, %t, %v", file.Path, file.Content, got, ok, err)
				}
			}
		}
	})
}

func TestARecordWhoseContentChangedApprovesNothing(t *testing.T) {
	approvals := Approvals{Dir: t.TempDir()}
	seen, other := newFile(api.SetupPath, []byte("true"), nil), newFile(api.SetupPath, []byte("false"), nil)
	if err := errors.Join(approvals.Approve(seen, false), os.Rename(approvals.file(seen.Path, seen.SHA256), approvals.file(other.Path, other.SHA256))); err != nil {
		t.Fatal(err)
	}
	if _, ok := approvals.Lookup(other.Path, other.SHA256); ok {
		t.Error("another digest is approved")
	}
}

func TestAChangeOfLineEndsAloneIsExplained(t *testing.T) {
	approvals := Approvals{Dir: t.TempDir()}
	if err := approvals.Approve(newFile(api.SetupPath, []byte("true\n"), nil), false); err != nil {
		t.Fatal(err)
	}
	shown := approvals.Review(newFile(api.SetupPath, []byte("\uFEFFtrue\r\n"), nil))
	if shown.State != api.FileChanged || shown.Display != "true\n" || len(shown.Warnings) != 1 || !strings.Contains(shown.Warnings[0], "line ends") {
		t.Errorf("shown as %+v", shown)
	}
}
