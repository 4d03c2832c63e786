package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/verify"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
)

func newVerify(c *console) *cobra.Command {
	return &cobra.Command{
		Use:   "verify HOST:PORT",
		Short: "Test a host against the step protocol",
		Long: "For those who write a host. It must serve the conformance team of docs/protocol.md.\n" +
			"A service of any other team is refused, and none of its steps is called.",
		Example: "  stepmesh verify 127.0.0.1:7001",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			ctx, _ := interrupts(command.Context())
			var kept, broken int
			err := verify.Host(ctx, args[0], func(v verify.Verdict) {
				switch {
				case v.Breach != nil:
					broken++
					c.print(fmt.Sprintf("✗ %s\n    %s\n", v.Rule, report.Plain(v.Breach.Error())))
				case v.Exempt != "":
					c.print(fmt.Sprintf("- %s (not tested: %s)\n", v.Rule, v.Exempt))
				default:
					kept++
					c.print("✓ " + v.Rule + "\n")
				}
			})
			switch {
			case err != nil:
				return err
			case broken > 0:
				c.print(fmt.Sprintf("\nThe host breaks %d of the %d rules that were tested. They are in docs/protocol.md.\n", broken, kept+broken))
				return errNotPassed
			}
			c.print(fmt.Sprintf("\nThe host keeps all %d rules that were tested.\n", kept))
			return nil
		},
	}
}
