"""Words that tell what a neighbouring number or symbol is."""

from phoasr.core.text.vi.context import cue

SCALE = cue("trăm, nghìn, ngàn, vạn, triệu, tỷ, tỉ, chục")
NUMBER_WORD = SCALE | cue("một, mốt, hai, ba, bốn, tư, năm, lăm, sáu, bảy, bẩy, tám, chín, mười, mươi, vài, mấy")
CURRENCY = cue("đồng, đ, vnđ, vnd, usd, đô, đô la, euro, yên, bảng, won, baht, rúp, nhân dân tệ, tệ, xu")
# What is counted or measured. A number before one of these is an amount, not a date or a score.
COUNTED = (
    SCALE
    | CURRENCY
    | cue("""
    lần, bữa, buổi, tuổi, người, em, cái, chiếc, con, quả, trái, viên, ly, cốc, chén, bát, muỗng, thìa, gói, hộp, chai,
    lát, củ, giọt, tiếng, giờ, phút, giây, ngày, tuần, tháng, lít, ml, mét, m, km, cm, mm, kg, g, gam, ký, cân, tấn, tạ,
    ha, độ, %, phần trăm, điểm, bậc, tầng, căn, hộ, ca, vụ, suất, lượt, phiếu, thành viên, học sinh, đại biểu, trẻ, inch
    """)
)

DAY = cue("ngày, mùng, mồng")
DAY_PART = cue("sáng, trưa, chiều, tối, đêm, khuya, hôm, rạng sáng, nay, qua, mai, sớm")
WEEKDAY = cue("thứ hai, thứ ba, thứ tư, thứ năm, thứ sáu, thứ bảy, chủ nhật")
DATE = (
    DAY
    | WEEKDAY
    | DAY_PART
    | cue("""
    dịp, lễ, tết, phiên, hạn chót, hết, quốc khánh, đường, công viên, sinh, sinh nhật, kỷ niệm, sự kiện,
    phụ nữ, thiếu nhi, lao động, nhà giáo, valentine, khai giảng
    """)
)
SOMETIMES_DATE = cue("từ, đến, tới, vào, trước, sau, và, kể từ, việt nam")
SCHEDULE = DAY | cue("""
    lễ, nghỉ, hạn, hiệu lực, áp dụng, bắt đầu, diễn ra, kết thúc, khởi tranh, khai mạc, bế mạc, kéo dài,
    tổ chức, tính đến, dự kiến, mở cửa, đóng cửa, thời gian, khởi chiếu, ra mắt, mở bán, khởi công, đăng ký, làm việc,
    khung giờ
""")
AFTER_DATE = cue("âm lịch, dương lịch, hàng năm, hằng năm, năm nay, năm ngoái, vừa qua, sắp tới, này")
MONTH = cue("tháng")
PERIOD = cue("quý, quí, kỳ, tuần, số, đợt")
SEASON = cue("mùa, mùa giải, năm học, niên khóa, niên vụ, vụ, đông xuân, league, liga, serie a, bundesliga, hạng anh")
DECADE = cue("thập niên, thập kỷ, những năm, nhạc")
ORDINAL = cue("thứ, hạng")

CLOCK = cue("lúc, hồi, vào, khung giờ, giờ")
SOMETIMES_CLOCK = cue("từ, đến, tới, khoảng, trước, sau, gần, hơn, đúng")
AFTER_CLOCK = WEEKDAY | cue("sáng, trưa, chiều, tối, đêm, khuya, rạng sáng, ngày, hôm, cùng ngày")
WEIGHT = cue("nặng, lượng, gói, chứa, ăn, uống, thêm, cho, dùng, đường, muối, bột, thịt, vàng, cân, protein, túi")
NETWORK = cue("""
    mạng, sóng, công nghệ, kết nối, sim, trạm, phủ, gói cước, cước, điện thoại, smartphone, viễn thông, di động,
    băng tần, tần số, hỗ trợ, dịch vụ, thuê bao, wifi, lte, internet, triển khai, thương mại, hạ tầng, thiết bị, tốc độ,
    viettel, vinaphone, mobifone, bắt, bật, tắt, lướt, truy cập, data, dữ liệu, nhà mạng, chip, modem
""")
PRICE = cue("giá, tiền, phí, chỉ, mua, bán, trả")
HEIGHT = cue("cao, dài, rộng, sâu")

SHARE = cue("""
    chiếm, khoảng, gần, hơn, bằng, chỉ, còn, có, được, mất, giảm, tăng, quá, tỷ lệ, tỉ lệ, xác suất, phân số, nhịp,
    vòng, thêm, cho, lấy, ít nhất, dưới, trên, đạt, thứ, hạng, điểm
""")
SHARED = COUNTED | cue(
    "số, tổng, còn lại, diện tích, dân số, thế kỷ, quãng, chặng, lượng, giá, trong, của, so với, thời gian"
)
OUT_OF = cue("đạt, điểm, chấm, thứ, hạng, xếp, đứng, huyết áp, thị lực, thương binh, trình độ, đúng")
ALL_HOURS = cue("phục vụ, hỗ trợ, hoạt động, trực, mở cửa, tư vấn, liên tục, làm việc, giám sát, online, vận hành")
RATIO = cue("tỷ lệ, tỉ lệ, tỷ số, tỉ số, khung hình, màn hình, bản đồ")
SCORE = cue("""
    thắng, thua, hòa, bại, tỷ số, tỉ số, dẫn, gỡ, ấn định, hạ, đè bẹp, vượt qua, chung cuộc, kết quả, trận, hiệp, set,
    séc, ván, luân lưu, cách biệt, lượt đi, lượt về, mở tỷ, cầm chân, vùi dập, đối đầu, pen,
    gục ngã, thất thủ, ngược dòng, chia điểm, hạ gục, hủy diệt, nâng tỷ, rút ngắn, quân bình, chiến thắng
""")
FROM = cue("từ, khoảng, tầm, chừng, cấp")

ADDRESS = cue("số, nhà, hẻm, ngõ, ngách, kiệt, địa chỉ, lô, tại, ở")
PLACE = cue("ở, tại, về, đến, thuộc, trên, ngụ, quê")
STREET = cue("đường, phố, phường, quận, hẻm, ngõ, ấp, khu phố")
LABEL = cue("""
    lớp, số, phòng, lộ, tỉnh lộ, ql, đường, ngõ, hẻm, ngách, nhà, tòa, lô, khu, tổ, cổng, cửa, ghế, điều, khoản, mục,
    mẫu, bảng, khối, phường, tuyến, ấp, thôn, hạng, size, cỡ, mã, hiệu, iphone, redmi, loại, nhóm, tầng, hình, chỉ thị,
    nghị quyết, nghị định, thông tư, quyết định, thông điệp, quy tắc, video, tivi, tv, màn hình, phân giải, vàng, chuẩn
""")
DOCUMENT = cue("""
    nghị định, nghị quyết, thông tư, quyết định, chỉ thị, công văn, công điện, văn bản, kết luận, thông báo, luật,
    kế hoạch, quy định, pháp lệnh, sắc lệnh, bản án, hướng dẫn, tờ trình, nđ, qđ, nq, tt
""")
PHONE = cue("""
    điện thoại, đt, sđt, hotline, tổng đài, dây nóng, số máy, tel, fax, zalo, máy lẻ, đầu số, gọi số, soạn, tin nhắn,
    nhắn tin, liên hệ, liên lạc
""")
CALL = PHONE | cue("gọi, cảnh sát, cấp cứu, cứu hỏa, khẩn cấp, lực lượng, báo")
IDENTIFIER = cue("""
    mã, mã số, số thuế, tài khoản, stk, mst, cmnd, cccd, căn cước, hộ chiếu, số thẻ, otp, mật khẩu, bưu chính,
    báo danh, số hiệu, seri, isbn, biển số, bks, định danh
""")
PLATE = cue("biển, biển số, bks, bs, kiểm soát, xe")

NUMBERED = cue("""
    thế kỷ, thế kỉ, thiên niên kỷ, chương, phần, mục, điều, khoản, đoạn, phụ lục, khóa, quý, quí, thứ, số, năm, tập,
    quyển, hồi, kỳ, kì, đợt, lần, cấp, loại, hạng, bậc, độ, vùng, khu, khu vực, đại hội, thế chiến, thế hệ, nhóm,
    tuýp, type, quận, quân đoàn, trung ương, đời, đệ, tk, vòng, đô thị
""")
# `vi phạm` and `xi măng` are words even after `số` or `phần`.
AFTER_VI_OR_XI = cue("""
    phạm, khuẩn, rút, trùng, sinh, mô, tính, mạch, xử, chất, lượng, sóng, diệu, vu, bằng, điều, phân, nhựa, khí, tảo,
    ta, ô, cá, hành, tế, thể, măng, lanh, nhan, nê, mạ, đánh
""")
PERSON = cue("ông, bà, anh, chị, em, cô, chú, bác, cháu, bé, cụ, tên, nhân, cáo, can, tượng, thị, văn")
