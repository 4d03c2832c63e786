package plan

import (
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	recordv1 "github.com/stepmesh/stepmesh/proto/stepmesh/record/v1"
)

// aheadAtOnce is how many scenarios a goroutine takes at a time.
const aheadAtOnce = 50

// readAhead reads the texts of scenarios on every core. It leaves errors and panics for [Planner.Bind] to meet again, in their order.
func (p *Planner) readAhead(scenarios []*recordv1.Plan) {
	reader := New(p.catalog)
	var mu sync.Mutex
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	for some := range slices.Chunk(scenarios, aheadAtOnce) {
		readers.Go(func() error {
			defer func() { _ = recover() }()
			for _, scenario := range some {
				for _, step := range scenario.GetSteps() {
					s := sentence{step.GetText(), step.GetKeywordType()}
					mu.Lock()
					_, known := p.readings[s]
					mu.Unlock()
					if known {
						continue
					}
					r, err := reader.read(s)
					if err != nil {
						return err
					}
					mu.Lock()
					p.readings[s] = r
					mu.Unlock()
				}
			}
			return nil
		})
	}
	_ = readers.Wait()
}
