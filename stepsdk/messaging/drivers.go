package messaging

import (
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/action"
	httpcall "github.com/stepmesh/stepmesh/stepsdk/messaging/internal/call"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/database"
	"github.com/stepmesh/stepmesh/stepsdk/messaging/internal/events"
)

// drivers holds every sort of connection that a file may have.
var drivers = []action.Driver{httpcall.Driver, database.Driver, events.Driver}
