package track

type aliveness int

const (
	undecided aliveness = iota
	live
	fake
)

// LiveScore divides live from fake, where there is just one picture or many.
const LiveScore = 0.5

const (
	// A few looks decide only if their mean is this far from LiveScore. A full set
	// passes at half the distance.
	clearBy = 0.2
	// A face that has failed before must score this much, over a full set of looks.
	redeemingScore = 0.8
)

func judgeLiveness(looks evidence, suspect bool) aliveness {
	// A slow camera cannot give a full set of looks before the first has lapsed.
	score, full := looks.live(), len(looks) >= maxLooks || looks.spans(minLooks+1, looksLast*3/4)
	if looks[0].Traits.Grey {
		// Only a camera that allows a night match gives such looks. They cannot
		// be judged, so they count only as a full set, and clear no suspicion.
		if full && !suspect {
			return live
		}
		return undecided
	}
	switch {
	case score < LiveScore-clearBy, full && score < LiveScore:
		return fake
	case looks.newest().live < LiveScore, suspect && (!full || score < redeemingScore):
		return undecided
	case score >= LiveScore+clearBy, full && score >= LiveScore+clearBy/2:
		return live
	}
	return undecided
}
