package submit

import (
	"errors"
	"fmt"
	"strings"

	"github.com/stepmesh/stepmesh/coordinator/internal/analysis/check"
	"github.com/stepmesh/stepmesh/coordinator/internal/execution/environments"
	"github.com/stepmesh/stepmesh/coordinator/internal/planning/catalog"
	"github.com/stepmesh/stepmesh/coordinator/internal/report"
	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// checkTestData refuses scenarios that would wait for ever for their rows, or fail half-way for a column that those lack.
func (r Request) checkTestData(c *catalog.Catalog, plans []*recordv1.Plan, notify environments.Notify) error {
	var errs []error
	for _, f := range check.TestData(c, plans, r.TestData) {
		if f.GetSeverity() != check.Error {
			notify(report.Style(false).Finding(f))
			continue
		}
		message := strings.TrimSuffix(f.GetMessage()+". "+f.GetAdvice(), ". ")
		errs = append(errs, fmt.Errorf("%s: %s", report.FindingPlace(f), message))
	}
	return errors.Join(errs...)
}
