package fleet

import "github.com/scrum-cli/scrum/ceremonies/internal/pool"

// dropArtifacts takes a call's artifacts out of the parcel, and has its result say why.
func (p *parcel) dropArtifacts(reason string) {
	delete(p.Kept, pool.ArtifactsName)
	if set := p.Call.Artifacts; set != nil {
		p.Call.Artifacts = new(set.Without(reason))
	}
}
