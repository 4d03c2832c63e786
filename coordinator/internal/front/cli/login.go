package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"connectrpc.com/connect"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/stepmesh/stepmesh/coordinator/internal/front/api"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/config"
	"github.com/stepmesh/stepmesh/coordinator/internal/source/text"
	apiv1 "github.com/stepmesh/stepmesh/proto/stepmesh/api/v1"
)

type loginCommand struct {
	*settings
	console *console
	input   *bufio.Reader
	name    string
	pasted  bool
}

func newLogin(c *console) *cobra.Command {
	command := &cobra.Command{
		Use:   "login [INVITATION]",
		Short: "Sign in to a shared coordinator, and keep a token for it",
		Long:  "Sign in, or take up an invitation's link. The password is asked for, or read from standard input.",
		Example: `  stepmesh login --server https://stepmesh.example
  stepmesh login 'https://stepmesh.example/join#stepmesh_…'`,
		Args: cobra.MaximumNArgs(1),
	}
	l := &loginCommand{settings: newClientSettings(command), console: c, input: bufio.NewReader(os.Stdin)}
	l.flags.StringVar(&l.name, "user", "", "your `name`")
	l.flags.BoolVar(&l.pasted, "with-token", false, "keep a token that was made in the web app, as after single sign-on")
	command.RunE = func(command *cobra.Command, args []string) error {
		return l.run(command.Context(), strings.Join(args, ""))
	}
	return command
}

func (l *loginCommand) run(ctx context.Context, invitation string) error {
	if err := l.load(); err != nil {
		return err
	}
	server, code, isLink := strings.Cut(invitation, "/join#")
	if isLink {
		l.Server = config.Text(server)
	} else if invitation != "" {
		return errors.New("an invitation is a link with /join# in it; put quotes around it")
	}
	url, err := l.serverURL()
	if err != nil {
		return err
	}
	token, err := l.token(ctx, url, code)
	if err != nil {
		return err
	}
	self, err := api.Dial(url, token, l.console.note).Accounts.GetSelf(ctx, &apiv1.GetSelfRequest{})
	if err != nil {
		return err
	}
	if err := keepToken(url, token); err != nil {
		return err
	}
	l.console.note(fmt.Sprintf("Signed in to %s as %s.", url, self.GetUser().GetName()))
	return nil
}

func (l *loginCommand) token(ctx context.Context, url, code string) (token string, err error) {
	if l.pasted {
		return l.ask("Token", true)
	}
	if own := keptToken(url); code != "" && own != "" && l.name == "" {
		// A link for a new password, or a token that has expired, makes the coordinator miss a name.
		if err := l.accept(ctx, url, own, code); !api.Refused(err, connect.CodeInvalidArgument) {
			return own, err
		}
	}
	if l.name == "" && !term.IsTerminal(int(os.Stdin.Fd())) {
		return "", errors.New("standard input holds only the password; give your name with --user")
	}
	if l.name == "" {
		l.name, err = l.ask("Name", false)
		if err != nil {
			return "", err
		}
	}
	password, err := l.ask("Password", true)
	if err != nil {
		return "", err
	}
	return l.enter(ctx, url, code, password)
}

// enter trades a password for a token. An invitation makes an account, unless the name has one.
func (l *loginCommand) enter(ctx context.Context, url, code, password string) (string, error) {
	stranger := api.Dial(url, "", l.console.note).Accounts
	host, _ := os.Hostname()
	tokenName := "command line on " + host[:min(len(host), 60)]
	var taken error
	if code != "" {
		joined, err := stranger.Join(ctx, &apiv1.JoinRequest{Code: code, Name: l.name, Password: password, TokenName: tokenName})
		if !api.Refused(err, connect.CodeAlreadyExists) {
			return joined.GetSecret(), err
		}
		taken = err
	}
	signed, err := stranger.SignIn(ctx, &apiv1.SignInRequest{Name: l.name, Password: password, TokenName: tokenName})
	if err != nil {
		return "", errors.Join(taken, err)
	}
	if code != "" {
		if err := l.accept(ctx, url, signed.GetSecret(), code); err != nil {
			return "", err
		}
	}
	return signed.GetSecret(), nil
}

func (l *loginCommand) accept(ctx context.Context, url, token, code string) error {
	_, err := api.Dial(url, token, l.console.note).Accounts.Join(ctx, &apiv1.JoinRequest{Code: code})
	return err
}

func (l *loginCommand) ask(what string, secret bool) (string, error) {
	terminal := term.IsTerminal(int(os.Stdin.Fd()))
	if terminal {
		fmt.Fprint(l.console.err, what, ": ")
	}
	if terminal && secret {
		typed, err := term.ReadPassword(int(os.Stdin.Fd()))
		fmt.Fprintln(l.console.err)
		return string(typed), err
	}
	line, _ := l.input.ReadString('\n')
	line = strings.TrimRight(line, "\r\n")
	if line == "" {
		return "", fmt.Errorf("no %s was given", strings.ToLower(what))
	}
	return line, nil
}

func newLogout(c *console) *cobra.Command {
	command := &cobra.Command{Use: "logout", Short: "Revoke the token that login has kept", Example: "  stepmesh logout --server https://stepmesh.example", Args: cobra.NoArgs}
	s := newClientSettings(command)
	command.RunE = remotely(s, c, func(ctx context.Context, server *api.Services, _ []string) error {
		_, err := api.Dial(server.URL, keptToken(server.URL), c.note).Accounts.RevokeToken(ctx, &apiv1.RevokeTokenRequest{})
		if err != nil && !api.Refused(err, connect.CodeUnauthenticated) {
			return err
		}
		return keepToken(server.URL, "")
	})
	return command
}

// tokenFile is one for each coordinator, so that no token goes to another.
func tokenFile(url string) (string, error) {
	dir, err := os.UserConfigDir()
	return filepath.Join(dir, "stepmesh", "token-"+text.Hash(url)[:16]), err
}

func keptToken(url string) string {
	path, _ := tokenFile(url)
	token, _ := os.ReadFile(path)
	return string(token)
}

// keepToken forgets the token if it is given none.
func keepToken(url, token string) error {
	path, err := tokenFile(url)
	if err != nil {
		return err
	}
	if token == "" {
		return os.RemoveAll(path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(token), 0o600)
}
