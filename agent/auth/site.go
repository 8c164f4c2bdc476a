package auth

// TheSite made the changes that a device has from the managers of its site. It never makes a call.
var TheSite = Caller{Kind: "site", Name: "managers", Role: Admin}
