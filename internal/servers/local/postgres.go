package local

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"
)

func (s *servers) startPostgres(ctx context.Context, port int) error {
	folder := filepath.Join(s.data, "postgres")
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	// Postgres refuses root, and its stand-in user may not be let through the folders above. An inherited descriptor
	// leads straight in.
	opened, err := os.Open(folder)
	if err != nil {
		return err
	}
	context.AfterFunc(s.life, func() { _ = opened.Close() })
	const inside = "/proc/self/fd/4/"
	p := program{files: []*os.File{opened}, quit: syscall.SIGINT, abort: syscall.SIGQUIT}
	if os.Geteuid() == 0 {
		const nobody = 65534
		p.user = &syscall.Credential{Uid: nobody, Gid: nobody}
		if err := opened.Chown(nobody, nobody); err != nil {
			return err
		}
	}

	if s.firstStart {
		password := filepath.Join(folder, "password")
		if err := os.WriteFile(password, []byte(s.secrets.Postgres), 0o600); err != nil {
			return err
		}
		if err := os.Chmod(password, 0o644); err != nil {
			return err
		}
		p.name, p.arguments = "initdb", []string{
			"--pgdata", inside + "data", "--username=waldo", "--pwfile", inside + "password", "--auth=scram-sha-256",
			"--encoding=UTF8", "--locale=C", "--no-instructions",
		}
		if err := errors.Join(s.run(ctx, p), os.Remove(password)); err != nil {
			return err
		}
	}
	// The data lock shows that no server is left; this file may name a process that has since taken its number.
	if err := os.RemoveAll(filepath.Join(folder, "data", "postmaster.pid")); err != nil {
		return err
	}
	p.name, p.arguments = "postgres", []string{
		"-D", inside + "data", "-p", strconv.Itoa(port), "--listen_addresses=127.0.0.1", "--unix_socket_directories=",
		"--max_connections=300", "--shared_buffers=256MB", "--work_mem=32MB", "--max_wal_size=2GB",
		"--random_page_cost=1.1",
		// Statements and their details hold names.
		"--log_min_error_statement=panic",
		"--log_error_verbosity=terse",
	}
	s.endpoints.Postgres = "postgres://waldo:" + s.secrets.Postgres + "@" + loopback(port) + "/postgres?sslmode=disable"
	return s.serve(ctx, p, func(ctx context.Context) error {
		connection, err := pgconn.Connect(ctx, s.endpoints.Postgres)
		const startingUp = "57P03"
		if answer, ok := errors.AsType[*pgconn.PgError](err); ok && answer.Code != startingUp {
			return refusal{answer}
		}
		if err != nil {
			return err
		}
		return connection.Close(ctx)
	})
}
