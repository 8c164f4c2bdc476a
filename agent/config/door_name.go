package config

// IsDoorName reports whether a door could be called so.
func IsDoorName(name string) bool { return doorName.MatchString(name) }
